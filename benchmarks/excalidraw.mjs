// Has Excalidraw itself save each FOLDER/*.scene, and export it as SVG and PNG.
// In a folder with `npm install @excalidraw/utils playwright-core`: node PATH/excalidraw.mjs FOLDER CHROMIUM
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { inflateSync } from 'node:zlib';

const [folder, executablePath] = process.argv.slice(2);
const require = createRequire(`${process.cwd()}/`);
const args = ['--disable-background-networking', '--disable-component-update', '--disable-gpu'];
const browser = await require('playwright-core').chromium.launch({ executablePath, args });
const page = await browser.newPage({ offline: true });
await page.evaluate(async (source) => {
  globalThis.excalidraw = await import(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })));
}, readFileSync(require.resolve('@excalidraw/utils'), 'utf8'));

for (const path of globSync(`${folder}/*.scene`)) {
  const { svg, png, embedded } = await page.evaluate(async ({ elements, appState }) => {
    const data = { elements, appState: { ...appState, viewBackgroundColor: '#ffffff' }, files: null };
    const config = { padding: 10, skipInliningFonts: true };
    const exported = (type, more) => excalidraw.exportScene({ type, data, config: { ...config, ...more } });
    return {
      svg: (await exported('svg')).outerHTML,
      png: (await exported('canvas')).toDataURL().split(',')[1],
      embedded: (await exported('svg', { embedScene: true })).querySelector('metadata').textContent,
    };
  }, JSON.parse(readFileSync(path)));
  // The scene that it embeds in an export is what it saves as a file.
  const saved = inflateSync(Buffer.from(JSON.parse(atob(embedded)).encoded, 'latin1'));
  writeFileSync(path.replace(/scene$/, 'excalidraw'), saved);
  writeFileSync(path.replace(/scene$/, 'svg'), svg);
  writeFileSync(path.replace(/scene$/, 'png'), png, 'base64');
}
await browser.close();
