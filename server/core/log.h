// Lines on standard error. Control characters are escaped, so that no text from outside can add a line or steer a
// terminal. When its reader stalls, lines are lost and counted, and the daemon goes on. Safe from any thread.
#ifndef GBTS_SERVER_CORE_LOG_H
#define GBTS_SERVER_CORE_LOG_H

enum log_level {
    LOG_ERROR,
    LOG_WARNING,
    LOG_INFO,
    LOG_DEBUG,
    LOG_LEVELS
};

enum log_policy {
    LOG_BY_LEVEL,
    LOG_AT_ANY_LEVEL,
    // The others are limited in rate, each by itself. The last two can name a whole crowd at once.
    LOG_ABOUT_REQUEST,
    LOG_ABOUT_REFUSED_CONNECTION,
    LOG_ABOUT_DROPPED_CONNECTION,
    LOG_POLICIES
};

// Call it before other threads start.
void log_set_level(enum log_level level);
void log_write(enum log_policy policy, enum log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// For each tick: says how many lines were left out, even if no further one comes.
void log_tick(void);

#define log_line(...) log_write(LOG_BY_LEVEL, __VA_ARGS__)
// For what a supervisor waits for, or an operator must not miss.
#define log_always(...) log_write(LOG_AT_ANY_LEVEL, __VA_ARGS__)
// For what peers can cause at will.
#define log_limited(...) log_write(LOG_ABOUT_REQUEST, __VA_ARGS__)
#define log_turned_away(peer, format, ...)                                                                        \
    log_write(LOG_ABOUT_REFUSED_CONNECTION, LOG_WARNING, "the connection from %s was turned away: " format, peer, \
              __VA_ARGS__)
#define log_dropped(peer, format, ...)                                                                        \
    log_write(LOG_ABOUT_DROPPED_CONNECTION, LOG_WARNING, "the connection from %s was dropped: " format, peer, \
              __VA_ARGS__)

#endif
