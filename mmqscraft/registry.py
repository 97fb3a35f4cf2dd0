"""Importing this registers every part in mmagic's registries, under its class name.

An old-style config names it in `custom_imports`. A Python-style config imports the parts from here.
"""

# ruff: noqa: E402
from mmqscraft.compat import require_extra

require_extra()

from mmagic.registry import DATA_SAMPLERS, DATASETS, HOOKS, LOOPS, METRICS, MODELS, OPTIMIZERS, VISBACKENDS

from mmqscraft.datasets.clips import FramePairs, PosePairs, ReconstructionClips
from mmqscraft.datasets.cutouts import Cutouts
from mmqscraft.datasets.motions.clips import HeldOutMotions, MotionSamples, StillPoses
from mmqscraft.datasets.sampler import SeedSampler
from mmqscraft.engine.fitting import BudgetHook, StartFromHook
from mmqscraft.engine.hooks import FiniteLossHook, ProgressHook, SafeCheckpointHook
from mmqscraft.engine.loop import ResumableLoop
from mmqscraft.engine.muon import Muon
from mmqscraft.engine.pictures import LabelledVisBackend
from mmqscraft.engine.standardising import StandardiseHook
from mmqscraft.evaluation.metric import ClipMetric
from mmqscraft.evaluation.motion_metric import MotionMetric
from mmqscraft.evaluation.saved import SavedResults
from mmqscraft.models.avatar.renderer import AvatarRenderer
from mmqscraft.models.layered.losses import LayerLoss
from mmqscraft.models.layered.network import LayeredQSCraft
from mmqscraft.models.layered.stage import LayeredStage
from mmqscraft.models.qscraft.condition import PoseCoordinates, PoseFlow, PoseImage, PoseOnTiles, PoseVQ
from mmqscraft.models.qscraft.craft import VQAutoencoder, VQDecoder, VQEncoder
from mmqscraft.models.qscraft.disguise import Disguise
from mmqscraft.models.qscraft.losses import CraftLoss
from mmqscraft.models.qscraft.mender import Mender
from mmqscraft.models.qscraft.network import QSCraft
from mmqscraft.models.qscraft.quantize import Quantizer
from mmqscraft.models.qscraft.roi import RoILoss
from mmqscraft.models.qscraft.scrabble import Scrabble
from mmqscraft.models.qscraft.stages import CraftStage, FrozenCraftStage, ScrabbleStage, SkeletonStage
from mmqscraft.models.qscraft.transformer import BagTransformer
from mmqscraft.models.stickmotion.denoiser import Denoiser
from mmqscraft.models.stickmotion.encoders import PoseDecoder, StickmanEncoder, TextEncoder
from mmqscraft.models.stickmotion.evaluator import MotionEvaluator
from mmqscraft.models.stickmotion.losses import MotionLoss
from mmqscraft.models.stickmotion.network import StickMotion
from mmqscraft.models.stickmotion.stages import DiffusionStage, EvaluatorStage, StickmanStage
from mmqscraft.tracking.detectors.blazepose import MediaPipeDetector
from mmqscraft.tracking.detectors.boxes import DetrBoxes, MMDetBoxes, WholeFrame
from mmqscraft.tracking.detectors.topdown import MMPoseDetector

SCOPE = 'mmagic'
PARTS = (
    (MODELS, [VQEncoder, Quantizer, Mender, VQDecoder, VQAutoencoder, Scrabble, BagTransformer, QSCraft]),
    (MODELS, [PoseCoordinates, PoseOnTiles, PoseImage, PoseFlow, PoseVQ, CraftLoss, RoILoss, Disguise]),
    (MODELS, [CraftStage, FrozenCraftStage, SkeletonStage, ScrabbleStage, SavedResults]),
    (MODELS, [AvatarRenderer]),
    (MODELS, [LayeredQSCraft, LayerLoss, LayeredStage]),
    (MODELS, [StickmanEncoder, PoseDecoder, TextEncoder, Denoiser, StickMotion, MotionLoss, MotionEvaluator]),
    (MODELS, [StickmanStage, EvaluatorStage, DiffusionStage]),
    (MODELS, [MediaPipeDetector, MMPoseDetector, MMDetBoxes, DetrBoxes, WholeFrame]),
    (DATASETS, [FramePairs, Cutouts, ReconstructionClips, PosePairs, StillPoses, MotionSamples, HeldOutMotions]),
    (DATA_SAMPLERS, [SeedSampler]),
    (OPTIMIZERS, [Muon]),
    (LOOPS, [ResumableLoop]),
    (HOOKS, [SafeCheckpointHook, FiniteLossHook, ProgressHook, StartFromHook, BudgetHook, StandardiseHook]),
    (METRICS, [ClipMetric, MotionMetric]),
    (VISBACKENDS, [LabelledVisBackend]),
)
for registry, parts in PARTS:
    for part in parts:
        registry.register_module(module=part)
