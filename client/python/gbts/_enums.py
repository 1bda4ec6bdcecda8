"""Constants of gbts.h, which says what each means. A test holds the two together."""

from enum import IntEnum

FOREVER = -1
MESSAGE_BYTES = 512
COVARIANCE_VALUES = 15
NO_MEASUREMENT = 0xFFFFFFFF
NO_VERTEX = 0xFFFFFFFF


class Code(IntEnum):
    """Why something failed: GBTS_ERROR_* of the C library. Later versions may add codes."""

    OK = 0
    ARGUMENT = -1
    NO_MEMORY = -2
    SYSTEM = -3
    NO_SERVER = -4
    TIMEOUT = -5
    LOST = -6
    BAD_REPLY = -7
    QUEUE_FULL = -8
    NOT_READY = -9
    CLOSED = -10
    EVENT = -11
    KEY = -12
    MALFORMED = -20
    VERSION = -21
    MODULE_TABLE = -22
    PHYSICS = -23
    OPTION = -24
    TOO_LARGE = -25
    BUSY = -26
    EXPIRED = -27
    SHUTTING_DOWN = -28
    DEVICE = -29
    SERVER = -30
    BAD_EVENT = -40
    WORK_LIMIT = -41
    MEMORY_LIMIT = -42


class ClientSetting(IntEnum):
    CONNECTIONS = 1
    IO_THREADS = 2
    PING_MS = 3
    SILENCE_MS = 4
    MAX_PENDING = 5
    RECONNECT_MS = 6
    TRIES = 7
    BUSY_TRIES = 8


class ModuleProperty(IntEnum):
    LAYER = 1
    CHANNELS0 = 2
    CHANNELS1 = 3
    CHANNEL0_BITS = 4
    CHANNEL1_BITS = 5
    ACTIVATION_SCALE = 6
    SATURATES = 7


class Task(IntEnum):
    SEED = 1
    CLUSTER = 2


class Option(IntEnum):
    TRIPLETS = 1
    MIN_HITS = 2
    MIN_PT = 3
    BEAM_X = 4
    BEAM_Y = 5
    COVARIANCE = 6
    MEASUREMENTS = 7
    CELLS = 8
    STAGE_TIMES = 9
    RESIDUALS = 10
    POSITION_ERRORS = 11
    ALL_MEASUREMENTS = 12
    VERTICES = 13
    NEAR_VERTICES = 14
    MAX_D0 = 15


class Round(IntEnum):
    """The values of Seeds.round."""

    FIRST = 0
    NEAR_VERTICES = 1
    DISPLACED = 2


class TrialPart(IntEnum):
    BEAM = 1
    BEAM_SPREAD = 2
    ERROR_ACROSS = 3
    ERROR_ALONG = 4
    MATERIAL = 5
    LENGTH_SPREAD = 6


class CellForm(IntEnum):
    EXACT = 1
    COMPACT = 2


class ReplyValue(IntEnum):
    GEOMETRY = 1
    CONDITIONS = 2
    SETTINGS = 3
    QUEUE_US = 4
    COPY_US = 5
    COMPUTE_US = 6
    SENT_BYTES = 7
    RECEIVED_BYTES = 8
    SERVER = 9
    FAILED_TRIES = 10
    BUSY_REPLIES = 11
