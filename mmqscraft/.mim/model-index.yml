Import:
- metafile.yml
