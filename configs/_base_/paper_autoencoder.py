from mmqscraft.registry import Quantizer, VQAutoencoder, VQDecoder, VQEncoder

# taming-transformers' f16 VQGAN.
autoencoder = dict(
    type=VQAutoencoder,
    encoder=dict(type=VQEncoder, widths=(128, 128, 256, 256, 512), blocks=2, latent_dim=256),
    quantizer=dict(type=Quantizer, num_codes=1024, code_dim=256),
    decoder=dict(type=VQDecoder, widths=(128, 128, 256, 256, 512), blocks=2, latent_dim=256),
)
