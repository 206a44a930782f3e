"""Differential testing with seeded random programs.

    tests/run-random-programs --count 2000         seeds 0 to 1999
    tests/run-random-programs --first 42 --count 1 --all-outputs      find the first incorrect value of one program

A program has dozens of ops, dynamic dims that are 0 or 1 in some input sets, in-place ops, branches and loops. It is
converted at a random opset, with and without onnx-simplify. Each model runs on two threads of ONNX Runtime, with and
without its optimiser, and must give the results of Paddle Inference. A failure prints the program as Python source.

Paddle Inference sometimes overwrites a value that an in-place op shares, or returns uninitialised memory. Where it
contradicts Paddle's eager mode, a model may match either. A seed has no reference, and is not counted, if the two
differ and the model matches neither, or if Paddle cannot export or run the program.
"""
