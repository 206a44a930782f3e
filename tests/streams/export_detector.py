"""Exports a minimal detector to the directory in the first argument."""

import sys

import paddle


class Detector(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.head = paddle.nn.Conv2D(3, 6, 2, stride=2)

    def forward(self, image):
        cells = self.head(image).flatten(2)
        boxes, scores = cells[:, :4].transpose([0, 2, 1]), cells[:, 4:].sigmoid()
        return paddle._C_ops.multiclass_nms3(boxes, scores, None, 0.1, 10, 10, 0.5, True, 1.0, -1)[0]


spec = paddle.static.InputSpec([None, 3, None, None], name="image")
paddle.jit.save(paddle.jit.to_static(Detector(), [spec], full_graph=True), f"{sys.argv[1]}/inference")
