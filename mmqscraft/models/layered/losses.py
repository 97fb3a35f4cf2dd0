"""What the layered model is trained to get right."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.models.layered.network import Fields, LayeredQSCraft, Prediction, Source
from mmqscraft.models.layered.rig import HEAD, Rig, cell_steps


class LayerLoss(nn.Module):
    """The weights of the terms. Those on limbs and places need the labels that only rendered people have.

    Args:
        contrast: On the local strength of the texture. L1 alone would rather blur a print than misplace it.
        painting: The price of painting a pixel, so that the photo's own are kept wherever they will do.
        place: On dense correspondence: the place on the body that a pixel is fetched from, against its true one.
        paint: On the paint alone, wherever it is used or not.
        choice: On painting just where that is clearly better than copying.
        unseen: The price of fetching from where a sheet is only a smooth guess.
        face: The extra weight on the head and the hands.
    """

    def __init__(
        self,
        outline: float = 1.0,
        colour: float = 3.0,
        contrast: float = 3.0,
        painting: float = 0.03,
        limbs: float = 0.4,
        place: float = 3.0,
        paint: float = 1.0,
        choice: float = 0.2,
        unseen: float = 0.1,
        face: float = 3.0,
    ) -> None:
        super().__init__()
        self.face = face
        self.weights = {
            'outline': outline,
            'colour': colour,
            'contrast': contrast,
            'painting': painting,
            'limbs': limbs,
            'photo_limbs': 1.5 * limbs,
            'place': place,
            'vq': 0.1,
            'paint': paint,
            'palette': paint / 2,
            'choice': choice,
            'unseen': unseen,
        }

    def forward(
        self,
        network: LayeredQSCraft,
        source: Source,
        prediction: Prediction,
        rig: Rig,
        cutouts: Tensor,
        inside: Tensor,
        limbs: tuple[Tensor, Tensor],
    ) -> dict[str, Tensor]:
        """For F target `cutouts`, of which `inside` was in the picture. `limbs` are the photos' and the targets'."""
        photo_limbs, target_limbs = limbs
        real = cutouts[:, :3]
        mask = cutouts[:, 3:4]
        area = mask.sum().clamp(min=1)
        interest = 1 + self.face * _head_and_hands(rig.flattened(), network.size)
        weight = interest * mask / area
        frame, row, column = (mask[:, 0] > 0.05).nonzero(as_tuple=True)

        def on_person(maps: Tensor) -> Tensor:
            return maps.transpose(0, 1)[:, frame, row, column]

        steps = cell_steps(network.size, mask.device)
        points = torch.stack([steps[column], steps[row]], -1)
        values = on_person(prediction.fields)
        crafted = network.craft(source, prediction.maps, frame, points, values)
        pictures = real.clone()
        pictures[frame, :, row, column] = crafted.colours.T

        fields = Fields.of(prediction.fields, dim=1)
        painting = Fields.of(values).painting[0]
        truth = on_person(cutouts)
        weights = on_person(weight)[0]
        labelled = on_person(target_limbs).sum(0) > 0
        paint_error = (Fields.of(values).paint - truth[:3]).abs().mean(0)
        copy_error = (crafted.fetched[:3] - truth[:3]).abs().mean(0)
        # Without this, painting is given up before the paint is any good, and never tried again.
        worth_painting = (8 * (copy_error - paint_error) - 1).clamp(0, 1).detach()
        hands = 1 + 2 * self.face * source.rig.spots(network.size)[:, 0, 2:]  # One left on the chest is a ghost.
        misses = F.binary_cross_entropy_with_logits(fields.outline, mask, interest * inside, reduction='sum')
        terms = {
            'outline': misses / area,
            'colour': (crafted.colours - truth[:3]).abs().mean(0) @ weights,
            'contrast': (_contrast(pictures, weight) - _contrast(real, weight)).abs().sum(),
            'painting': painting.sigmoid() @ weights,
            'unseen': (1 - crafted.fetched[-1]) @ weights,
            'paint': paint_error @ weights,
            'choice': F.binary_cross_entropy_with_logits(painting, worth_painting, weights, reduction='sum'),
            'photo_limbs': _cross_entropy(source.limbs, photo_limbs * hands),
            'limbs': _cross_entropy(fields.limbs, target_limbs * interest),
            'place': (crafted.fetched[3:-1] - truth[4:]).abs().sum(0) @ (weights * labelled),
        }
        if prediction.palette is not None and source.bag is not None:
            best_pick_error = (prediction.palette - real[:, None]).abs().mean(2).amin(1, keepdim=True)
            terms['palette'] = (best_pick_error * weight).sum()
            terms['vq'] = source.bag.loss
        return {f'loss_{name}': self.weights[name] * term for name, term in terms.items()}


def _head_and_hands(rig: Rig, size: int) -> Tensor:
    """(F, 1, size, size) blobs."""
    offsets = (cell_steps(size, rig.start.device) - rig.start[:, HEAD, :, None]) / (0.08 * rig.height)
    x, y = offsets.square().neg().exp().unbind(1)
    head = x[:, None] * y[..., None]
    return head[:, None] + rig.spots(size)[:, 2:]


def _cross_entropy(logits: Tensor, shares: Tensor) -> Tensor:
    return -(logits.log_softmax(1) * shares).sum() / shares.sum().clamp(min=1)


def _contrast(pictures: Tensor, weight: Tensor) -> Tensor:
    """The weighted sums of the steps between neighbours, in windows of 6 cells."""
    corner = pictures[..., 1:, 1:]
    steps = ((corner - pictures[..., :-1, 1:]).abs() + (corner - pictures[..., 1:, :-1]).abs()).mean(1, keepdim=True)
    weight = weight[..., 1:, 1:].minimum(weight[..., :-1, 1:]).minimum(weight[..., 1:, :-1])
    return F.avg_pool2d(steps * weight, 6, 3, divisor_override=8)
