#include "server/core/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "proto/calibration.h"

struct request *request_create(struct client *client, struct loaded_detector *detector, uint64_t settings_version)
{
    struct request *request = calloc(1, sizeof *request);
    if (!request)
        return NULL;
    request->client = client;
    request->detector = loaded_detector_retain(detector);
    request->arrival = uv_hrtime();
    request->deadline = NO_DEADLINE;
    gbts__versions__init(&request->versions);
    request->versions.geometry = detector->geometry_version;
    request->versions.conditions = detector->conditions_version;
    request->versions.settings = settings_version;
    return request;
}

void request_release_body(struct request *request)
{
    if (request->body.release)
        request->body.release(request->body.owner);
    request->body = (struct borrowed_bytes){0};
}

void request_free(struct request *request)
{
    request_release_body(request);
    loaded_detector_release(request->detector);
    calibration_free(request->trial);
    free(request->outcome.body);
    free(request);
}

bool request_refuse(struct request *request, Gbts__Code code, const char *format, ...)
{
    free(request->outcome.body);
    request->outcome.body = NULL;
    request->outcome.code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->outcome.message, sizeof request->outcome.message, format, arguments);
    va_end(arguments);
    return false;
}

struct request *request_list_pop(struct request_list *list)
{
    struct request *request = TAILQ_FIRST(list);
    if (request)
        TAILQ_REMOVE(list, request, link);
    return request;
}
