// The toolkit prints nothing. What its user should know, though the work goes on, goes to a handler.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_WARNING_H
#define GBTS_CLIENT_TOOLKIT_FILES_WARNING_H

typedef void warning_handler(const char *text);

// Call it before any thread starts. Without a handler, warnings are dropped.
void toolkit_set_warning_handler(warning_handler *handler);
// The text may quote paths and values from outside.
void toolkit_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
