"""The predictor with a part taken away, for benchmarks/conversation.py."""

import numpy as np

from askfacts.dialog.features import STANDING
from askfacts.dialog.network import NODE_WIDTH, Inputs, Predictor


class NoConvolution(Predictor):
    def _convolved(self, nodes, edges, context):
        return nodes


class HistoryOnly(NoConvolution):
    """No graph and no roles: a node is known by its own nature and by its turn's words."""

    def predict(self, inputs: Inputs):
        kept = np.ones(NODE_WIDTH, np.float32)
        kept[STANDING] = 0
        return super().predict(inputs._replace(nodes=inputs.nodes * self.xp.constant(kept)))


# The predictor, and the weight of the KL loss.
ABLATIONS = {
    "history encoder only": (HistoryOnly, 1.0),
    "no graph convolution": (NoConvolution, 1.0),
    "no KL loss": (Predictor, 0.0),
}
