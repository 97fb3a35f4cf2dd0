"""The frozen Hugging Face model that reads sentences."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
lazy from transformers import AutoModel, AutoTokenizer
lazy from transformers.utils.logging import disable_progress_bar

from mmqscraft.devices import full_precision
from mmqscraft.errors import UserError
from mmqscraft.models.stickmotion.encoders import Tokens
from mmqscraft.weights import hub_error

MAX_TOKENS = 77  # CLIP's limit.
REMEMBERED = 8192


class Language:
    """Not a module: its weights stay out of checkpoints, model files and DDP, and are loaded when first needed."""

    def __init__(self, name: str, features: int) -> None:
        self.name = name
        self.features = features
        # Holds a sentence's features, once they are known.
        self._slot: Callable[[str], list[Tensor]] = lru_cache(REMEMBERED)(lambda sentence: [])

    def __call__(self, sentences: Sequence[str], device: torch.device) -> Tokens:
        """An empty sentence has no tokens."""
        slots: dict[str, list[Tensor]] = {sentence: self._slot(sentence) for sentence in sentences if sentence}
        if new := [sentence for sentence, slot in slots.items() if not slot]:
            for sentence, features in zip(new, self._read(new, device), strict=True):
                slots[sentence].append(features)
        blank = torch.zeros(1, self.features, device=device)
        rows = [slots[sentence][0].to(device) if sentence else blank for sentence in sentences]
        values = pad_sequence(rows, batch_first=True)
        return Tokens(values, values.any(-1))

    def count(self, sentence: str) -> int:
        """Its tokens, of which only `MAX_TOKENS` are read."""
        return len(self._parts[0](sentence, verbose=False).input_ids)

    def _read(self, sentences: list[str], device: torch.device) -> list[Tensor]:
        tokenizer, model = self._parts
        tokens = tokenizer(sentences, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors='pt')
        ids = tokens.input_ids.to(device)
        mask = tokens.attention_mask.to(device)
        with torch.no_grad(), full_precision(device):
            features = model.to(device)(input_ids=ids, attention_mask=mask).last_hidden_state
        if features.shape[-1] != self.features:
            raise UserError(f'{self.name}: gives {features.shape[-1]} features, but the config says {self.features}')
        return [row[present.bool()] for row, present in zip(features, mask, strict=True)]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        try:
            return self._load(offline=True)  # A model that is here already needs no request.
        except OSError, ValueError, TypeError:
            try:
                return self._load(offline=False)
            except (OSError, ValueError) as error:
                raise hub_error(self.name, error) from error

    def _load(self, offline: bool) -> tuple[Any, Any]:
        os.environ.setdefault('TOKENIZERS_PARALLELISM', 'false')  # Or it warns in each data loader's process.
        disable_progress_bar()  # Or a bar would come before a one-line error.
        options: dict[str, Any] = {'local_files_only': offline, 'trust_remote_code': False}
        with torch.random.fork_rng([]):
            model = AutoModel.from_pretrained(self.name, **options).eval()
        return AutoTokenizer.from_pretrained(self.name, **options), getattr(model, 'text_model', model)
