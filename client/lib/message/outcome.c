#include "client/lib/message/outcome.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "proto/protocol_version.h"

static const struct error_row {
    int code;
    Gbts__Code wire; // unset for an error that only the library finds
    const char *text;
} errors[] = {
    {GBTS_OK, GBTS__CODE__OK, "success"},
    {GBTS_ERROR_ARGUMENT, GBTS__CODE__CODE_UNSET, "bad argument"},
    {GBTS_ERROR_NO_MEMORY, GBTS__CODE__CODE_UNSET, "out of memory"},
    {GBTS_ERROR_SYSTEM, GBTS__CODE__CODE_UNSET, "out of system resources"},
    {GBTS_ERROR_NO_SERVER, GBTS__CODE__CODE_UNSET, "no server"},
    {GBTS_ERROR_TIMEOUT, GBTS__CODE__CODE_UNSET, "timed out"},
    {GBTS_ERROR_LOST, GBTS__CODE__CODE_UNSET, "server lost"},
    {GBTS_ERROR_BAD_REPLY, GBTS__CODE__CODE_UNSET, "bad reply"},
    {GBTS_ERROR_QUEUE_FULL, GBTS__CODE__CODE_UNSET, "too many pending requests"},
    {GBTS_ERROR_NOT_READY, GBTS__CODE__CODE_UNSET, "nothing to collect"},
    {GBTS_ERROR_CLOSED, GBTS__CODE__CODE_UNSET, "client disconnected"},
    {GBTS_ERROR_EVENT, GBTS__CODE__CODE_UNSET, "an event failed"},
    {GBTS_ERROR_KEY, GBTS__CODE__CODE_UNSET, "bad, missing or refused key"},
    {GBTS_ERROR_MALFORMED, GBTS__CODE__MALFORMED, "malformed request"},
    {GBTS_ERROR_VERSION, GBTS__CODE__UNSUPPORTED_VERSION, "unsupported protocol version"},
    {GBTS_ERROR_MODULE_TABLE, GBTS__CODE__WRONG_MODULE_TABLE, "wrong module table"},
    {GBTS_ERROR_PHYSICS, GBTS__CODE__WRONG_PHYSICS, "wrong geometry, conditions or settings"},
    {GBTS_ERROR_OPTION, GBTS__CODE__BAD_OPTION, "bad option"},
    {GBTS_ERROR_TOO_LARGE, GBTS__CODE__TOO_LARGE, "too large"},
    {GBTS_ERROR_BUSY, GBTS__CODE__BUSY, "server busy"},
    {GBTS_ERROR_EXPIRED, GBTS__CODE__EXPIRED, "deadline passed in the server's queue"},
    {GBTS_ERROR_SHUTTING_DOWN, GBTS__CODE__SHUTTING_DOWN, "server shutting down"},
    {GBTS_ERROR_DEVICE, GBTS__CODE__DEVICE_FAULT, "device fault"},
    {GBTS_ERROR_SERVER, GBTS__CODE__INTERNAL, "server error"},
    {GBTS_ERROR_BAD_EVENT, GBTS__CODE__BAD_EVENT, "bad event"},
    {GBTS_ERROR_WORK_LIMIT, GBTS__CODE__WORK_LIMIT, "work limit reached"},
    {GBTS_ERROR_MEMORY_LIMIT, GBTS__CODE__MEMORY_LIMIT, "memory limit reached"},
};

const char *gbts_version(void)
{
    return GBTS_VERSION;
}

const char *gbts_strerror(int code)
{
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].code == code)
            return errors[i].text;
    return "unknown error";
}

int error_from_wire(Gbts__Code code)
{
    if (code == GBTS__CODE__CODE_UNSET)
        return GBTS_ERROR_BAD_REPLY;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].wire == code)
            return errors[i].code;
    return GBTS_ERROR_SERVER;
}

int outcome_set(struct outcome *outcome, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(outcome->message, sizeof outcome->message, format, arguments);
    va_end(arguments);
    outcome->code = code;
    return code;
}

int outcome_copy_out(const struct outcome *outcome, char *message, size_t size)
{
    if (message)
        snprintf(message, size, "%s", outcome->code == GBTS_OK ? "" : outcome->message);
    return outcome->code;
}

const char *cause_or_default(int code, const char *cause)
{
    return code == GBTS_OK ? "" : *cause ? cause : gbts_strerror(code);
}

int header_outcome(const Gbts__ReplyHeader *header, struct outcome *outcome)
{
    int code = error_from_wire(header->code);
    if (code == GBTS_OK && header->protocol_version != PROTOCOL_VERSION)
        return outcome_set(outcome, GBTS_ERROR_VERSION, "the reply is in protocol version %" PRIu32 ", not %d",
                           header->protocol_version, PROTOCOL_VERSION);
    return outcome_set(outcome, code, "%s", cause_or_default(code, header->message));
}
