# The small recipe at 64 px, cut down to a few minutes on the people that `mmqscraft demo --train` renders.
autoencoder = dict(
    encoder=dict(widths=(16, 32), latent_dim=16),
    quantizer=dict(num_codes=128),
    decoder=dict(widths=(24, 48), latent_dim=16),
)
shared = dict(
    val_dataloader=dict(dataset=dict(size=64, max_clips=4)),
    test_dataloader=dict(dataset=dict(size=64)),
    val_evaluator=dict(measures=['pixels']),
    test_evaluator=dict(measures=['pixels']),
)
stages = dict(
    craft=dict(
        shared,
        config='stages/small_craft.py',
        model=dict(size=64, autoencoder=autoencoder, loss=dict(perceptual_weight=0.0)),
        train_dataloader=dict(batch_size=4, dataset=dict(size=64)),
        optim_wrapper=dict(optimizer=dict(lr=5e-3)),
        train_cfg=dict(max_iters=1200),
    ),
    scrabble=dict(
        shared,
        config='stages/small_scrabble.py',
        model=dict(
            network=dict(
                autoencoder=autoencoder,
                conditioner=dict(width=64),
                transformer=dict(num_codes=128, width=64, layers=2, heads=2),
            ),
        ),
        train_dataloader=dict(batch_size=6, dataset=dict(size=64)),
        optim_wrapper=dict(optimizer=dict(lr=6e-3)),
        train_cfg=dict(max_iters=2000),
    ),
)
