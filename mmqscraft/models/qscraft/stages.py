"""The two training stages, as mmengine models."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from mmengine.logging import MessageHub
from torch import Tensor

from mmqscraft.devices import full_precision
from mmqscraft.models.qscraft.condition import PoseVQ
from mmqscraft.models.qscraft.craft import pictures_per_pass
from mmqscraft.models.qscraft.latents import LatentCache
from mmqscraft.models.qscraft.network import QSCraft, to_signed
from mmqscraft.models.qscraft.quantize import Quantized, straight_through
from mmqscraft.models.qscraft.scrabble import bag_mask
from mmqscraft.models.qscraft.stable_diffusion import load_stable_diffusion
from mmqscraft.models.qscraft.taming import load_taming
from mmqscraft.models.qscraft.tuning import tuned
from mmqscraft.models.stage import Batch, Config, Stage, build
from mmqscraft.poses.drawing import draw_skeleton
from mmqscraft.weights import load_strictly, stage_weights


class CraftStage(Stage):
    """Stage 1 (Sec. 3.1): rebuild each frame of a pair from the other frame's bag.

    Args:
        size: The side of the pictures that it works on.
        scrabble: The re-quantizer of Eq. 3, or None to rebuild each frame from its own codes.
        taming: A taming-transformers VQGAN checkpoint to start from.
    """

    def __init__(
        self,
        size: int,
        autoencoder: Config,
        scrabble: Config | None,
        loss: Config | None,
        taming: str | None = None,
        precision: str = 'fp32',
    ) -> None:
        super().__init__(size, precision)
        self.autoencoder = build(autoencoder)
        self.scrabble = build(scrabble)
        self.craft_loss = build(loss)
        self.autoencoder.to(memory_format=torch.channels_last)
        self.taming = taming

    def init_weights(self) -> None:
        if self.taming is not None:
            load_taming(self.autoencoder, self.taming)

    def pictures(self, frames: Tensor, poses: Tensor) -> Tensor:
        """What the autoencoder learns to rebuild."""
        return self.at_own_size(to_signed(frames))

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        poses = torch.cat([batch['source_pose'], batch['target_pose']])
        real = self.pictures(torch.cat([batch['source'], batch['target']]), poses)
        quantized = self.autoencoder.encode(real)
        crafted = self.autoencoder.craft(self._patchworks(quantized))
        step = MessageHub.get_current_instance().get_info('iter', 0)
        terms = self.craft_loss(crafted, real, poses, self.autoencoder.decoder.conv_out.weight, step)
        return terms | self._codebook_terms(quantized)

    def generate(self, clip: Batch) -> tuple[Tensor, Tensor]:
        bag = self.autoencoder.encode_exactly(self.pictures(clip['source'][None], clip['source_pose'][None])).tokens
        crafted = []
        count = pictures_per_pass(self.size, bag.device)
        for frames, poses in zip(clip['frames'].split(count), clip['poses'].split(count), strict=True):
            latents, tokens, _ = self.autoencoder.encode_exactly(self.pictures(frames, poses))
            if self.scrabble is not None:
                tokens = self.scrabble(latents, bag, self.autoencoder.quantize.codebook)
            crafted.append(self.autoencoder.decode(tokens))
        return torch.cat(crafted), bag[0]

    def _patchworks(self, quantized: Quantized) -> Tensor:
        """Each picture's (B, l, c) codes, from its partner's bag."""
        latents, tokens, _ = quantized
        codebook = self.autoencoder.quantize.codebook.detach()
        if self.scrabble is not None:
            tokens = self.scrabble.both_ways(latents, tokens, codebook)
        return straight_through(latents, codebook[tokens])

    def _codebook_terms(self, quantized: Quantized) -> dict[str, Tensor]:
        quantizer = self.autoencoder.quantize
        return {
            'loss_vq': quantized.loss,
            'codebook_usage': quantizer.usage(),
            'codes_per_image': bag_mask(quantized.tokens, quantizer.num_codes).sum(1).float().mean(),
        }


class FrozenCraftStage(CraftStage):
    """Stage 1 on a pretrained E and G that stay frozen. The codebook and the mender learn, on latents, not pixels.

    Args:
        stable_diffusion: The Hugging Face repository of Stable Diffusion's autoencoder.
        cache: A folder in which to keep each picture's latents.
    """

    def __init__(
        self,
        size: int,
        autoencoder: Config,
        scrabble: Config | None,
        stable_diffusion: str,
        cache: str,
        precision: str = 'fp32',
    ) -> None:
        super().__init__(size, autoencoder, scrabble, None, precision=precision)
        self.autoencoder.requires_grad_(False)
        self.autoencoder.quantize.requires_grad_(True)
        self.autoencoder.mender.requires_grad_(True)
        self.stable_diffusion = stable_diffusion
        self.latents = LatentCache(self.autoencoder, cache)

    def init_weights(self) -> None:
        load_stable_diffusion(self.autoencoder, self.stable_diffusion)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        pictures = self.at_own_size(to_signed(torch.cat([batch['source'], batch['target']])))
        quantized = self.autoencoder.quantize(self.latents(pictures))
        mended = self.autoencoder.mend(self._patchworks(quantized)).flatten(2).mT
        return {'loss_latents': F.mse_loss(mended.float(), quantized.latents)} | self._codebook_terms(quantized)


class SkeletonStage(CraftStage):
    """Trains the Pose VQ ablation's own autoencoder, on pictures of skeletons whose joints `joints` names."""

    def __init__(
        self, joints: list[str], size: int, autoencoder: Config, loss: Config, precision: str = 'fp32'
    ) -> None:
        super().__init__(size, autoencoder, None, loss, precision=precision)
        self.joints = joints

    def pictures(self, frames: Tensor, poses: Tensor) -> Tensor:
        return draw_skeleton(poses, self.joints, self.size)


class ScrabbleStage(Stage):
    """Stage 2 (Sec. 3.2): learn the patchwork from the source's bag and the pose, with the autoencoder frozen.

    Args:
        scrabble: The re-quantizer that makes the targets, or None to learn the frame's own codes.
        earlier: The checkpoints of the stages before, by name: `craft`, and `pose_vq` for that ablation.
        corruption: The mean share of earlier target tokens that training swaps for random ones from the bag.
            It makes the model lean on the pose, and forgive its own mistakes.
        init_from_codebook: Start the token embeddings from stage 1's code vectors.
        top_k: Sample each token from this many of the likeliest in validation and tests; 1 is greedy.
        cache: A folder in which to keep each picture's latents, for data that repeats its pictures exactly.
        disguise: Varies the latents, in the place of varying those pictures.
    """

    def __init__(
        self,
        network: Config,
        scrabble: Config | None,
        loss: Config,
        earlier: Mapping[str, str] | None = None,
        corruption: float = 0.0,
        init_from_codebook: bool = False,
        top_k: int = 1,
        precision: str = 'fp32',
        cache: str | None = None,
        disguise: Config | None = None,
    ) -> None:
        built: QSCraft = build(network)
        super().__init__(built.size, precision)
        self.network = built
        self.network_config = network
        self.network.autoencoder.requires_grad_(False).to(memory_format=torch.channels_last)
        self.scrabble = build(scrabble)
        self.roi_loss = build(loss)
        self.disguise = build(disguise)
        self.earlier = earlier or {}
        self.init_from_codebook = init_from_codebook
        self.corruption = corruption
        self.top_k = top_k
        self.latents = built.autoencoder.latents_exactly if cache is None else LatentCache(built.autoencoder, cache)

    def init_weights(self) -> None:
        frozen = {'craft': self.network.autoencoder}
        if isinstance(self.network.conditioner, PoseVQ):
            frozen['pose_vq'] = self.network.conditioner.autoencoder
        for stage, path in self.earlier.items():
            load_strictly(frozen[stage], stage_weights(stage, path, 'autoencoder.'), path)
        if self.init_from_codebook:
            self.network.transformer.init_from_codebook(self.network.autoencoder.quantize.codebook)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        autoencoder = self.network.autoencoder.eval()
        pictures = self.at_own_size(to_signed(torch.cat([batch['source'], batch['target']])))
        parts = pictures.split(pictures_per_pass(self.size, pictures.device))
        latents = torch.cat([self.latents(part) for part in parts]).unflatten(0, (2, -1))
        poses = torch.stack([batch['source_pose'], batch['target_pose']])
        if self.disguise is not None:
            latents, poses = self.disguise(latents, poses)
        latents, tokens, _ = autoencoder.quantize(latents.flatten(0, 1))
        source, target = tokens.chunk(2)
        if self.scrabble is not None:
            target = self.scrabble(latents.chunk(2)[1], source, autoencoder.quantize.codebook)
        source_pose, pose = poses
        condition = self.network.conditioner(pose, source_pose)
        logits = self.network.transformer(source, condition, self._corrupted(target, source))
        return {
            'loss_tokens': self.roi_loss(logits, target, pose, self.network.joints),
            'accuracy': (logits.argmax(-1) == target).float().mean(),
        }

    def generate(self, clip: Batch) -> tuple[Tensor, Tensor]:
        network = tuned(self.network, self.precision)
        with full_precision(clip['source'].device):  # The tuned weights set the precision.
            bag = network.quantize(self.at_own_size(to_signed(clip['source'][None]))[0])
            return torch.stack([*network.frames(bag, clip['source_pose'], clip['poses'], self.top_k)]), bag

    def _corrupted(self, target: Tensor, source: Tensor) -> Tensor:
        if not self.corruption:
            return target
        share = 2 * self.corruption * torch.rand(len(target), 1, device=target.device)
        swapped = torch.rand(target.shape, device=target.device) < share
        return torch.where(swapped, source.gather(1, torch.randint_like(source, source.shape[1])), target)
