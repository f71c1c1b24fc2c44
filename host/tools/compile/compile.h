#pragma once

#include "host/compiler/compiler.h"
#include "host/report/json.h"
#include "host/runtime/outcome.h"
#include "host/runtime/requests.h"

namespace npusim {

struct CompileResult : Outcome {
  std::optional<Graph> graph;
  std::optional<Compiled> compiled;
  std::optional<int64_t> written_bytes;
};

CompileResult compile_model(const CompileRequest& request);
// What the vendor's compiler would say of the stream. `board` may be null.
Diagnostics check_compiled(const CompileRequest& request, const SocConfig* board,
                           const SocConfig& target, const Stream& stream, const Report& report);

void add_to_json(Json& json, const CompileResult& result);

}  // namespace npusim
