"""all-MiniLM-L6-v2, the small BERT that reads sentences for the shipped model. Modules are named as its weights are."""

from torch import Tensor, nn
from torch.nn import functional as F
lazy from tokenizers import Tokenizer

from mmqscraft.weights import hub_error, hub_file, hub_weights, load_strictly, unfilled

MINILM = 'sentence-transformers/all-MiniLM-L6-v2'
WORDS = 30522
POSITIONS = 512
WIDTH = 384
HEADS = 12
LAYERS = 6
EPSILON = 1e-12
UNUSED = 'pooler.', 'embeddings.position_ids'


class Embeddings(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.word_embeddings = nn.Embedding(WORDS, WIDTH)
        self.position_embeddings = nn.Embedding(POSITIONS, WIDTH)
        self.token_type_embeddings = nn.Embedding(2, WIDTH)
        self.LayerNorm = nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, ids: Tensor) -> Tensor:
        words = self.word_embeddings(ids) + self.token_type_embeddings.weight[0]
        return self.LayerNorm(words + self.position_embeddings.weight[: ids.shape[1]])


class SelfAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        query, key, value = (
            project(x).unflatten(-1, (HEADS, -1)).transpose(1, 2) for project in (self.query, self.key, self.value)
        )
        return F.scaled_dot_product_attention(query, key, value, present[:, None, None]).transpose(1, 2).flatten(2)


class Output(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, WIDTH)
        self.LayerNorm = nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(x) + residual)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.ModuleDict({'self': SelfAttention(), 'output': Output(WIDTH)})
        self.intermediate = nn.ModuleDict({'dense': nn.Linear(WIDTH, 4 * WIDTH)})
        self.output = Output(4 * WIDTH)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        x = self.attention['output'](self.attention['self'](x, present), x)
        return self.output(F.gelu(self.intermediate['dense'](x)), x)


class Bert(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embeddings = Embeddings()
        self.layers = [Layer() for _ in range(LAYERS)]
        self.encoder = nn.ModuleDict({'layer': nn.ModuleList(self.layers)})

    def forward(self, ids: Tensor, present: Tensor) -> Tensor:
        x = self.embeddings(ids)
        for layer in self.layers:
            x = layer(x, present)
        return x


class MiniLM:
    def __init__(self) -> None:
        path = hub_file(MINILM, 'tokenizer.json')
        try:
            self.tokenizer = Tokenizer.from_file(path)
        except Exception as error:  # It raises nothing narrower.
            raise hub_error(MINILM, error) from error
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        with unfilled():
            self.model = Bert()
        weights = {name: weight for name, weight in hub_weights(MINILM).items() if not name.startswith(UNUSED)}
        load_strictly(self.model, weights, MINILM, assign=True)

    def tokenise(self, sentence: str, limit: int | None = None) -> list[int]:
        *ids, end = self.tokenizer.encode(sentence).ids
        return [*(ids if limit is None else ids[: limit - 1]), end]

    def __call__(self, ids: Tensor, present: Tensor) -> Tensor:
        return self.model.to(ids.device)(ids, present)
