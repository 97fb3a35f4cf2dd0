from importlib.resources import files

import lpips
import numpy as np
import pytest
import timm
import torch
import torch.nn.functional as F
from torch import nn
lazy from mmagic.models.archs import PatchDiscriminator
lazy from mmagic.models.losses import GANLoss

from mmqscraft.compat import require_extra
from mmqscraft.models.perceptual import LPIPS, VGG16
from mmqscraft.models.qscraft.condition import PoseCoordinates
from mmqscraft.models.qscraft.losses import CraftLoss
from mmqscraft.models.qscraft.roi import RoILoss
from mmqscraft.poses.skeleton import COCO_17, bones, coordinates

require_extra()


def gradients(loss, module):
    return torch.autograd.grad(loss, list(module.parameters()), retain_graph=True)


def test_one_pass_gives_each_network_the_gradient_of_its_own_loss():
    decoder, discriminator = nn.Conv2d(3, 3, 1), PatchDiscriminator(3, base_channels=4, num_conv=1)
    loss = CraftLoss(0.0, discriminator=discriminator, gan_loss=GANLoss('hinge'), gan_weight=0.8, gan_start=5)
    real = torch.randn(2, 3, 16, 16)
    crafted = decoder(real)
    terms = loss(crafted, real, torch.rand(2, 17, 2), decoder.weight, step=5)
    total = sum(value for name, value in terms.items() if name.startswith('loss'))

    l1, fooling = (crafted - real).abs().mean(), -discriminator(crafted).mean()
    weight = 0.8 * gradients(l1, decoder)[0].norm() / (gradients(fooling, decoder)[0].norm() + 1e-4)
    hinge = (F.relu(1 - discriminator(real)).mean() + F.relu(1 + discriminator(crafted)).mean()) / 2
    torch.testing.assert_close(gradients(total, decoder), gradients(l1 + weight * fooling, decoder))
    torch.testing.assert_close(gradients(total, discriminator), gradients(hinge, discriminator))

    early = sum(loss(crafted, real, torch.rand(2, 17, 2), decoder.weight, step=4).values())
    assert early == l1
    assert not any(gradient.any() for gradient in gradients(early, discriminator))


@pytest.mark.filterwarnings('ignore::UserWarning')
def test_lpips_is_the_packages_on_timms_vgg():
    reference = lpips.LPIPS(net='vgg', pnet_rand=True, pretrained=False, verbose=False)
    linear_layers = torch.load(files(lpips) / 'weights/v0.1/vgg.pth', 'cpu', weights_only=False)
    reference.load_state_dict(linear_layers, strict=False)
    features = timm.create_model(VGG16.removeprefix('timm/'), pretrained=True).features
    for theirs, pretrained in zip(reference.net.parameters(), features.parameters(), strict=True):
        theirs.data.copy_(pretrained)
    a, b = torch.rand(2, 2, 3, 48, 40) * 2 - 1
    ours = LPIPS()
    torch.testing.assert_close(ours(a, b), reference(a, b).flatten())
    assert not ours.state_dict()


def test_tiles_near_a_bone_weigh_more():
    pose = torch.rand(1, 17, 2) * 0.5
    logits, target = torch.randn(1, 64, 10), torch.randint(10, (1, 64))
    steps = np.linspace(0, 1, 2000)[:, None]
    points = np.concatenate([pose[0, a].numpy() * steps + pose[0, b].numpy() * (1 - steps) for a, b in bones(COCO_17)])
    centres = [((column + 0.5) / 8, (row + 0.5) / 8) for row in range(8) for column in range(8)]
    weights = torch.tensor([5.0 if np.hypot(*(points - centre).T).min() <= 0.06 else 1.0 for centre in centres])
    losses = -logits[0].log_softmax(1)[range(64), target[0]]
    assert 0 < (weights > 1).sum() < 32
    torch.testing.assert_close(RoILoss(5, 0.06)(logits, target, pose, COCO_17), losses @ weights / weights.sum())
    torch.testing.assert_close(RoILoss()(logits, target, -torch.ones_like(pose), COCO_17), losses.mean())


def test_each_joint_passes_alone_through_three_layers_with_minus_one_if_missing():
    keypoints = np.array([[0.2, 0.7, 0.9], [0.5, 0.5, 0.0], [1.2, 0.5, 0.9]])
    pose = torch.from_numpy(coordinates(keypoints))[None]
    conditioner = PoseCoordinates(COCO_17[:3], width=8)
    w1, b1, w2, b2, w3, b3 = conditioner.parameters()
    joints = torch.tensor([[0.2, 0.7], [-1, -1], [-1, -1]])
    slow = [w3 @ (w2 @ (w1 @ joint + b1).relu() + b2).relu() + b3 for joint in joints]
    torch.testing.assert_close(conditioner(pose, pose).tokens[0], torch.stack(slow))
