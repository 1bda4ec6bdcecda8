// The commands of gbtsctl. Each gets its own name as argv[0], and returns an enum exit_status.
#ifndef GBTS_CLIENT_CLI_COMMANDS_COMMANDS_H
#define GBTS_CLIENT_CLI_COMMANDS_COMMANDS_H

int command_geometry(int argc, char **argv);
int command_conditions(int argc, char **argv);
int command_calibrate(int argc, char **argv);
int command_simulate(int argc, char **argv);
int command_validate(int argc, char **argv);
int command_show(int argc, char **argv);
int command_keygen(int argc, char **argv);
int command_ping(int argc, char **argv);
int command_status(int argc, char **argv);
int command_reload(int argc, char **argv);
int command_seed(int argc, char **argv);
int command_cluster(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_convert(int argc, char **argv);

#endif
