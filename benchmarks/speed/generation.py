"""Making frames at 256 px, beside the stock parts."""

from collections import deque
from pathlib import Path

import torch

from benchmarks.speed import inputs, stock
from benchmarks.speed.timing import compared, matrix_rates, seconds
from mmqscraft.apis.animate import Animator
from mmqscraft.models.qscraft.tuning import tuned

FRAMES = 64
GIGA_OPERATIONS = 100 + 250  # A frame's products in the transformer and the decoder, as the paper has them.


def paper(folder: Path) -> None:
    """From tokens and poses to pictures. Neither side's time has the encoder, which runs once a photo."""
    network = tuned(inputs.paper_model().network, 'int8')
    bag, poses = torch.randint(stock.CODES, (stock.TOKENS,)), torch.rand(FRAMES + 1, len(network.joints), 2)

    def ours(count: int) -> float:
        return seconds(lambda: deque(network.frames(bag, poses[0], poses[1 : count + 1]), 0)) / count

    alone, decoder = min(ours(1), ours(1)), stock.decoder_seconds(1)
    singly = min(stock.transformer_seconds(1), stock.transformer_seconds(1)) + decoder
    batched, batch = ours(FRAMES), stock.best_batch()
    compared('One frame alone', alone, singly, 2)
    compared(f'A frame of {FRAMES}, the baseline one at a time', batched, singly, 12)
    at_best = stock.transformer_seconds(batch) + min(decoder, stock.decoder_seconds(4))
    compared(f'A frame of {FRAMES}, the baseline at its best batch of {batch}', batched, at_best, 2.5)
    shares = (f'{GIGA_OPERATIONS / batched / rate:.0%} of {kind}' for kind, rate in matrix_rates().items())
    print(f"  {GIGA_OPERATIONS / batched:.0f} G operations/s, as a share of the machine's rates:", ', '.join(shares))


def layered(folder: Path) -> None:
    """Both times include the work on the photo. Only loading the model and the detector is left out."""
    animator, photo, driver = (
        Animator('layered', device='cpu'),
        inputs.photo(folder, (256, 256)),
        inputs.driver(folder, (256, 256), 100),
    )
    animator.animate(photo, inputs.driver(folder, (256, 256), 10), folder / 'out.mp4')
    motion = animator.prepare_driver(driver)
    decoder = min(stock.decoder_seconds(1), stock.decoder_seconds(4))
    frame = seconds(lambda: deque(animator.scene(photo, motion).frames(), 0)) / 100
    compared('A frame of 100, against the decoder', frame, decoder, 30)
    whole = seconds(lambda: animator.animate(photo, driver, folder / 'out.mp4')) / 100
    compared(f'From file to file, at {1 / whole:.0f} frames/s', whole, decoder, 18)
