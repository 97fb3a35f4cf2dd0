"""What bfloat16 and int8 cost in quality, on trained weights.

python benchmarks/precision.py VIDEOS [--model FILE]... [--stand-ins]

Each video is rebuilt from its first frame. The paper's size has no trained weights, so `--stand-ins` tries the int8
layers in public networks of the same build: Stable Diffusion's decoder, on the videos' frames, and GPT-2.
"""

# ruff: noqa: E402
import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from mmqscraft.compat import require_extra

require_extra()

from diffusers import AutoencoderKL
from transformers import AutoTokenizer, GPT2LMHeadModel

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.pose import find_poses
from mmqscraft.datasets.videos import find_videos
from mmqscraft.evaluation.scorer import Scorer, summarise
from mmqscraft.media.video import open_video
from mmqscraft.models.model_file import STARTER, load_model
from mmqscraft.models.perceptual import LPIPS
from mmqscraft.models.qscraft.int8 import Int8Conv, Int8Linear
from mmqscraft.models.qscraft.network import QSCraft, to_signed
from mmqscraft.models.qscraft.tuning import tuned

SIDE = 128


def spread_frames(path: Path, count: int, side: int) -> np.ndarray:
    video = open_video(path)
    chosen = set(np.linspace(0, video.length - 1, count).round().astype(int).tolist())
    return np.stack([image for _, image in video.frames(side, chosen)])


def our_model(model: Path, videos: list[Path], count: int) -> None:
    animators = {precision: Animator(model, precision=precision, device='cpu') for precision in ('fp32', 'auto')}
    if is_paper := isinstance(network := load_model(model).network, QSCraft):
        animators['int8 in all layers'] = Animator(model, precision='fp32', device='cpu')
        animators['int8 in all layers'].model = replace(
            animators['fp32'].model, network=tuned(network, 'int8', int8_width=0)
        )
    scorer, clips = Scorer(['lpips', 'keypoints'], 'mediapipe', ''), []
    for path in videos:
        real = spread_frames(path, count, SIDE if is_paper else 2 * SIDE)
        poses = find_poses(real, detector=scorer.detector, person=0, fps=1)
        scenes = {name: animator.scene(real[0], poses, retarget=False) for name, animator in animators.items()}
        rows = {name: np.stack([*scene.frames()]) for name, scene in scenes.items()}
        clips.append(scorer.score(real, np.zeros_like(poses.keypoints), rows))
    for name in animators:
        print(
            f'{model.name}, {name}:',
            *(f'{k} {v:.4f}' for k, v in summarise([clip[name] for clip in clips], False).items()),
        )


def decoder_stand_in(videos: list[Path]) -> None:
    autoencoder, lpips = AutoencoderKL.from_pretrained('stabilityai/sd-vae-ft-mse'), LPIPS()
    real = to_signed(torch.tensor(np.concatenate([spread_frames(path, 1, SIDE) for path in videos])))
    latents = autoencoder.post_quant_conv(autoencoder.encode(real).latent_dist.mode())
    decoder = autoencoder.decoder.to(memory_format=torch.channels_last)
    print(f"Stable Diffusion's decoder, fp32: LPIPS {lpips(decoder(latents), real).mean():.4f}")
    for block in [module for module in decoder.modules() if hasattr(module, 'conv2')]:
        for name in ('conv1', 'conv2'):
            setattr(block, name, layer := Int8Conv(getattr(block, name)))
            layer.register_forward_pre_hook(lambda _, inputs: inputs[:1])  # diffusers adds a scale for LoRA.
    print(f'  int8: LPIPS {lpips(decoder.bfloat16()(latents.bfloat16()).float(), real).mean():.4f}')


def transformer_stand_in() -> None:
    gpt, text = (
        GPT2LMHeadModel.from_pretrained('openai-community/gpt2'),
        (Path(__file__).parents[1] / 'LICENSE').read_text(),
    )
    tokens = AutoTokenizer.from_pretrained('openai-community/gpt2')(' '.join(text.split()), verbose=False).input_ids
    tokens, head = torch.tensor(tokens[:1024]).view(2, -1), gpt.lm_head.weight.clone()

    def predictions() -> tuple[float, torch.Tensor]:
        logits = gpt.transformer(tokens)[0][:, :-1].float() @ head.T
        return float(torch.nn.functional.cross_entropy(logits.mT, tokens[:, 1:])), logits.argmax(-1)

    loss, likeliest = predictions()
    print(f'GPT-2, fp32: loss {loss:.3f}')
    for block in gpt.transformer.h:
        for owner, name in ((block.attn, 'c_attn'), (block.attn, 'c_proj'), (block.mlp, 'c_fc'), (block.mlp, 'c_proj')):
            layer = getattr(owner, name)
            layer.weight = torch.nn.Parameter(layer.weight.T.contiguous())
            setattr(owner, name, Int8Linear(layer))
    gpt.bfloat16()
    loss, chosen = predictions()
    print(f'  int8: loss {loss:.3f}, the same likeliest token at {(chosen == likeliest).float().mean():.1%} of places')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('videos', type=Path)
    parser.add_argument('--model', type=Path, action='append', default=[], help='default: the starter')
    parser.add_argument('--frames', type=int, default=12, help='of each video')
    parser.add_argument('--stand-ins', action='store_true')
    args = parser.parse_args()
    paths = [clip.path for clip in find_videos(args.videos)]
    with torch.no_grad():
        if args.stand_ins:
            decoder_stand_in(paths), transformer_stand_in()
        for model in args.model or [STARTER] * (not args.stand_ins):
            our_model(model, paths, args.frames)
