#!/usr/bin/env python3
"""Seeds one event with nothing but ZeroMQ and protobuf, as docs/protocol.md describes it.

    pip install pyzmq protobuf
    protoc --proto_path=proto --python_out=. detector.proto service.proto
    PYTHONPATH=. seed_zmq.py tcp://127.0.0.1:5555 cells.csv

The table has the columns module, channel0, channel1 and activation.
"""

import csv
import itertools
import sys

import service_pb2 as wire
import zmq

TIMEOUT_MS = 30_000
request_ids = itertools.count(1)


def call(socket: zmq.Socket[bytes], header: wire.RequestHeader, body: bytes = b"") -> wire.ReplyBody:
    header.protocol_version = 1
    header.request_id = next(request_ids)
    socket.send_multipart([header.SerializeToString(), body])
    if not socket.poll(TIMEOUT_MS):
        sys.exit("no reply from the daemon")
    header_frame, body_frame = socket.recv_multipart()  # ours, since only one request is out
    reply = wire.ReplyHeader.FromString(header_frame)
    if reply.code != wire.OK:
        sys.exit(f"the request was refused: {reply.message}")
    return wire.ReplyBody.FromString(body_frame)


def read_event(path: str) -> wire.Event:
    event = wire.Event()
    with open(path, newline="") as table:
        for module, run in itertools.groupby(csv.DictReader(table), lambda cell: int(cell["module"])):
            cells = list(run)
            event.run_module.append(module)
            event.run_length.append(len(cells))
            event.channel0.extend(int(cell["channel0"]) for cell in cells)
            event.channel1.extend(int(cell["channel1"]) for cell in cells)
            event.activation.extend(float(cell["activation"]) for cell in cells)
    return event


if len(sys.argv) != 3:
    sys.exit(__doc__)
with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
    socket.linger = 0
    socket.ipv6 = "[" in sys.argv[1]
    socket.connect(sys.argv[1])
    hello = call(socket, wire.RequestHeader(call=wire.HELLO)).hello
    body = wire.RequestBody(events=[read_event(sys.argv[2])]).SerializeToString()
    if len(body) > hello.max_frame_bytes:
        sys.exit(f"the event is too large: it has {len(body)} bytes, and {hello.max_frame_bytes} would fit")
    header = wire.RequestHeader(call=wire.SEED, fingerprint=hello.fingerprint, event_count=1)
    (result,) = call(socket, header, body).results
if result.code != wire.OK:
    sys.exit(f"the event failed: {result.message}")

seeds = result.seeds
print("event,seed_id,x,y,z")
for seed, (first, end) in enumerate(zip(seeds.hit_start, seeds.hit_start[1:])):
    for hit in range(first, end):
        print(f"0,{seed},{seeds.hit_x[hit]:.9g},{seeds.hit_y[hit]:.9g},{seeds.hit_z[hit]:.9g}")
