// Lines on standard error. Control characters are escaped, so that no text from outside can add a line or steer a
// terminal. When its reader stalls, lines are lost and counted, and the daemon goes on. Safe from any thread.
#ifndef GBTS_SERVER_CORE_LOG_H
#define GBTS_SERVER_CORE_LOG_H

enum log_level {
    LOG_ERROR,
    LOG_WARNING,
    LOG_INFO,
    LOG_DEBUG,
};

// Call it before other threads start.
void log_set_level(enum log_level level);

void log_line(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Whatever level is set: for what a supervisor waits for, or an operator must not miss.
void log_always(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
// For what peers can cause at will. Only a few such lines a second are written, and the rest are counted.
void log_limited(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

enum connection_fate {
    CONNECTION_TURNED_AWAY,
    CONNECTION_DROPPED,
};

// A warning, limited likewise. Each fate has its own allowance, with room to name a crowd that meets it at once.
void log_connection(enum connection_fate fate, const char *peer, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// For each tick: says how many lines were left out, even if no further one comes.
void log_tick(void);

#endif
