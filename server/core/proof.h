// The start-up proof, as the operator sees it.
#ifndef GBTS_SERVER_CORE_PROOF_H
#define GBTS_SERVER_CORE_PROOF_H

#include "kernels/engine.h"
#include "proto/support/failure.h"

// Logs what was proven and what was not. The CPU back end is the measure, and needs no proof. On false, `is_faulty`
// tells a device that has failed the proof from a proof that could not be run. Before any request has come.
bool prove_device(const struct engine *engine, const struct engine_detector *detector, bool *is_faulty,
                  struct failure *failure);

#endif
