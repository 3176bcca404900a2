"""The two-stream network with shared attention: Zhao 2021, doi:10.3745/JIPS.01.0070. In the paper's order:

settings.py   the published settings, and our smaller ones
inputs.py     section 3.1, the lit face (equations 1 to 7); section 3.2, the flow (8 to 10)
network.py    section 3, the shared weights; 3.2, the streams; 3.3, attention (11 to 13)
method.py     section 4, training
report.py     the attention maps and shared weights, in pictures
"""
