# The weights ship in the package. Config and Weights are paths within it, as it is installed.
Collections:
- Name: QS-Craft
  Paper:
    Title: 'QS-Craft: Learning to Quantize, Scrabble and Craft for Conditional Human Motion Animation'
  Task:
  - human motion animation
- Name: StickMotion
  Paper:
    Title: 'StickMotion: Generating 3D Human Motions by Drawing a Stickman'
  Task:
  - human motion generation
Models:
- Name: qscraft_layered
  In Collection: QS-Craft
  Config: configs/qscraft_layered.py
  Weights: starter.safetensors
  Metadata:
    Training Data: rendered people
- Name: stickmotion_small
  In Collection: StickMotion
  Config: configs/stickmotion_small.py
  Weights: motion_starter.safetensors
  Metadata:
    Training Data: procedural motions
