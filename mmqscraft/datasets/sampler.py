"""The order of training samples, which a resumed run can enter at any point."""

from collections.abc import Iterator, Sized
from itertools import count

from mmengine.dist import get_dist_info, sync_random_seed
from torch.utils.data import Sampler


class SeedSampler(Sampler[int]):
    """Endless, never repeated indices for data sets that draw each sample with its index as the seed.

    The ranks take turns. `taken` is how many each has had already.
    """

    def __init__(self, dataset: Sized, seed: int | None = None) -> None:
        self.size = len(dataset)
        self.taken = 0
        self.seed = sync_random_seed() if seed is None else seed

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[int]:
        rank, ranks = get_dist_info()
        return count((self.seed << 40) + self.taken * ranks + rank, ranks)
