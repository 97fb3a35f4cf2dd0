"""QS-Craft. Only `stages` and `losses` need OpenMMLab; the networks are plain torch."""
