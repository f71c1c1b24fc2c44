#include "host/runtime/dialect.h"

namespace npusim {

Diagnostics Dialect::check(const CompileRequest& /*request*/, const SocConfig* board,
                           const Stream& stream, const Report& /*report*/) const {
  return board != nullptr ? check_loadable(stream, *board) : Diagnostics();
}

}  // namespace npusim
