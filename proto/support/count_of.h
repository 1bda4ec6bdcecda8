#ifndef GBTS_PROTO_SUPPORT_COUNT_OF_H
#define GBTS_PROTO_SUPPORT_COUNT_OF_H

// Of an array, never a pointer.
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
