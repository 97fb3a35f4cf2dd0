"""The models that animate photos: their names, and their renderers. Only the one in use is imported."""

from mmqscraft.files import PathLike
from mmqscraft.models.model_file import STARTER, Model, holds_people, load_model
from mmqscraft.models.renderer import Renderer
from mmqscraft.poses.skeleton import FACE, whole_layout
lazy from mmqscraft.models.avatar.people_file import People, load_people
lazy from mmqscraft.models.avatar.renderer import AvatarRenderer
lazy from mmqscraft.models.layered.renderer import LayeredRenderer
lazy from mmqscraft.models.qscraft.faces import PaperFaceRenderer
lazy from mmqscraft.models.qscraft.renderer import PaperRenderer

DEFAULT_MODEL = 'avatar'
SHIPPED: dict[PathLike, PathLike | None] = {'avatar': None, 'layered': STARTER}  # The avatar has no weights.


def open_model(path: PathLike) -> Model | People:
    return load_people(path) if holds_people(path) else load_model(path)


def renderer_type(model: Model | People | None) -> type[Renderer]:
    if not isinstance(model, Model):
        return AvatarRenderer
    match model.kind:
        case 'LayeredQSCraft':
            return LayeredRenderer
        case 'QSCraft':
            return PaperFaceRenderer if whole_layout(model.network.joints) == FACE else PaperRenderer
    raise ValueError(f'a {model.kind} has no renderer')
