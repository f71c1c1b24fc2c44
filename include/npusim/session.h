#pragma once

// Requests and their results, and a Session for many inferences. It includes no SystemC.

#include "host/report/terminal.h"
#include "host/runtime/request_options.h"
#include "host/runtime/session.h"
#include "host/samples/labels.h"
#include "host/tools/compare/compare.h"
#include "host/tools/compile/compile.h"
#include "host/tools/run/each_soc.h"
#include "host/tools/run/run.h"
#include "host/tools/sweep/sweep.h"
#include "host/tools/workload/workload.h"
