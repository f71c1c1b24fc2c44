#pragma once

// The keys of an options file for the numbers' settings that a vendor has no name for.

#include "host/compiler/options.h"
#include "host/options/provider_options.h"
#include "host/report/json.h"

namespace npusim {

constexpr const char* kOwnPrefix = "npusim:";

// Takes those keys out of `provider`. Throws InputError.
void read_own_options(ProviderOptions& provider, CompileOptions& options, Diagnostics& notes);
// Adds a key for each of those settings that is not at its default.
void spell_own_options(const CompileOptions& options, Json& file);

// The layers whose weights, or whose results, are to have 16 bits, with commas between them.
std::string widened_names(const CompileOptions& options, bool weights);

}  // namespace npusim
