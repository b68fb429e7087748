"""What hosts and models differ in: the matrix, schema dialects, requests, replies and failures.

Nothing here sends a request or imports the SDK.
"""

from structjson.providers.addresses import is_loopback
from structjson.providers.chunks import ChunkReader
from structjson.providers.failures import Failure, classify, decoded
from structjson.providers.formats import rewrite_of
from structjson.providers.matrix import Host, Matrix, MatrixSpec, Support, load_matrix, support
from structjson.providers.messages import Prompt
from structjson.providers.options import MODES, PATHS, Api, Options
from structjson.providers.pieces import Reply, failed_reply
from structjson.providers.replies import explain_reply, is_response, parse_response, read_response
from structjson.providers.routes import Request, Route, follow_up
from structjson.providers.rows import dump_matrix
from structjson.providers.signs import Reason
from structjson.providers.table import matrix_table
from structjson.providers.tweaks import lasting

__all__ = [
    "MODES",
    "PATHS",
    "Api",
    "ChunkReader",
    "Failure",
    "Host",
    "Matrix",
    "MatrixSpec",
    "Options",
    "Prompt",
    "Reason",
    "Reply",
    "Request",
    "Route",
    "Support",
    "classify",
    "decoded",
    "dump_matrix",
    "explain_reply",
    "failed_reply",
    "follow_up",
    "is_loopback",
    "is_response",
    "lasting",
    "load_matrix",
    "matrix_table",
    "parse_response",
    "read_response",
    "rewrite_of",
    "support",
]
