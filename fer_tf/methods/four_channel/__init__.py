"""Inter-class flow with four channels: Guo et al. 2023, doi:10.1007/s11042-022-13360-7. In the paper's order:

settings.py     the published settings, and our smaller ones
cyclegan.py     section 3.1, the CycleGAN and its losses (equations 1 to 4)
interclass.py   section 3.1, the images that it learns to make
pairs.py        section 3.1, the neutral faces that those start from, and the templates (5)
channels.py     section 3.2, the 17-convolution network (6) and its two softmax losses
fusion.py       section 3.3, the weighted sum (7, 8) and the search for its weights
method.py       figure 2, the whole network; and its training, stage by stage
measured.py     not in the paper: the flow channels on a person's reference face
report.py       the generated images and the fusion weights, in pictures and tables
"""
