# Stage 1 as an old-style config, as another project would write it: every part is named by a string.
custom_imports = dict(imports=['mmqscraft.registry'])
default_scope = 'mmagic'

network = dict(widths=(16, 32), blocks=1, latent_dim=16, attention=False)
model = dict(
    type='CraftStage',
    size=32,
    autoencoder=dict(
        type='VQAutoencoder',
        encoder=dict(type='VQEncoder', **network),
        quantizer=dict(type='Quantizer', num_codes=64, code_dim=8, normalize=True, revive_after=30),
        decoder=dict(type='VQDecoder', **network),
    ),
    scrabble=dict(type='Scrabble'),
    loss=dict(
        type='CraftLoss',
        perceptual_weight=0.0,
        discriminator=dict(type='PatchDiscriminator', in_channels=3, base_channels=8, num_conv=2),
        gan_loss=dict(type='GANLoss', gan_type='hinge'),
    ),
)

train_dataloader = dict(
    batch_size=2,
    dataset=dict(type='FramePairs', root='data/small', size=32),
    sampler=dict(type='SeedSampler'),
    collate_fn=dict(type='default_collate'),
)
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type='Adam', lr=1e-3))
train_cfg = dict(type='ResumableLoop', max_iters=100)
default_hooks = dict(checkpoint=dict(type='SafeCheckpointHook', interval=50))
log_processor = dict(by_epoch=False)
