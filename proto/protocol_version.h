// The version that the headers of service.proto carry.
#ifndef GBTS_PROTO_PROTOCOL_VERSION_H
#define GBTS_PROTO_PROTOCOL_VERSION_H

#define PROTOCOL_VERSION 1

#endif
