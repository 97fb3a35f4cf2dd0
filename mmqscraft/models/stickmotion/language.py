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

from mmqscraft.compat import require_transformers
from mmqscraft.devices import full_precision
from mmqscraft.errors import UserError
from mmqscraft.models.stickmotion.encoders import Tokens
from mmqscraft.models.stickmotion.minilm import MINILM, MiniLM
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
        return len(self._reader.tokenise(sentence))

    def _read(self, sentences: list[str], device: torch.device) -> list[Tensor]:
        rows = [torch.tensor(self._reader.tokenise(sentence, MAX_TOKENS)) for sentence in sentences]
        ids = pad_sequence(rows, batch_first=True).to(device)
        present = pad_sequence([torch.ones_like(row, dtype=torch.bool) for row in rows], batch_first=True).to(device)
        with torch.no_grad(), full_precision(device):
            features = self._reader(ids, present)
        if features.shape[-1] != self.features:
            raise UserError(f'{self.name}: gives {features.shape[-1]} features, but the config says {self.features}')
        return [row[kept] for row, kept in zip(features, present, strict=True)]

    @cached_property
    def _reader(self) -> MiniLM | AnyLanguageModel:
        os.environ.setdefault('TOKENIZERS_PARALLELISM', 'false')  # Or it warns in each data loader's process.
        return MiniLM() if self.name == MINILM else AnyLanguageModel(self.name)


class AnyLanguageModel:
    """One that transformers runs, by its name or folder."""

    def __init__(self, name: str) -> None:
        require_transformers(name)
        disable_progress_bar()  # Or a bar would come before a one-line error.
        try:
            self._load(name, offline=True)  # A model that is here already needs no request.
        except OSError, ValueError, TypeError:
            try:
                self._load(name, offline=False)
            except (OSError, ValueError) as error:
                raise hub_error(name, error) from error

    def tokenise(self, sentence: str, limit: int | None = None) -> list[int]:
        return self.tokenizer(sentence, truncation=limit is not None, max_length=limit, verbose=False).input_ids

    def __call__(self, ids: Tensor, present: Tensor) -> Tensor:
        return self.model.to(ids.device)(input_ids=ids, attention_mask=present.long()).last_hidden_state

    def _load(self, name: str, offline: bool) -> None:
        options: dict[str, Any] = {'local_files_only': offline, 'trust_remote_code': False}
        with torch.random.fork_rng([]):
            model = AutoModel.from_pretrained(name, **options).eval()
        self.model = getattr(model, 'text_model', model)
        self.tokenizer = AutoTokenizer.from_pretrained(name, **options)
