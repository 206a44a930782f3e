"""The model regression: real programs, with seeded weights, converted and compared with Paddle by pir-verify's code.

    tests/run-models PP-OCRv5_mobile_rec           one model, through pir2onnx as it runs by default
    tests/run-models UVDoc -c plain --diverge      through the three stages; name the op that diverges first
    tests/run-models models zoo vision -c all      every check that applies to each model

The groups `models` and `zoo` are the directories of that name in $SHARED (default ../shared). `vision` has a model of
each architecture in paddle.vision.models, and `vision-all` every size of each. Seeded models and Paddle's outputs are
cached in ~/.cache/pir2onnx.
"""
