from mmqscraft.registry import Quantizer, VQAutoencoder, VQDecoder, VQEncoder

# 128 px to 16x16 tokens.
autoencoder = dict(
    type=VQAutoencoder,
    encoder=dict(type=VQEncoder, widths=(16, 32, 64), blocks=1, latent_dim=32, attention=False, patch=2),
    quantizer=dict(
        type=Quantizer,
        num_codes=512,
        code_dim=8,
        commitment_weight=0.25,
        codebook_weight=1.0,
        normalize=True,
        revive_after=30,
    ),
    decoder=dict(type=VQDecoder, widths=(32, 48, 96), blocks=0, latent_dim=32, attention=False, patch=2),
)
