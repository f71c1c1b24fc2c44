#pragma once

// Streams in files, as assembly text or as .npx. All of these throw InputError.

#include <filesystem>

#include "firmware/source_names.h"
#include "firmware/stream.h"

namespace npusim {

bool is_stream_source(const std::filesystem::path& path);  // By the suffix .npasm.

// As `npusim asm` does: a disassembled text keeps the line table that it was given.
Stream assemble_file(const std::filesystem::path& path);

// Reads an .npx file or assembly text. The commands of a text carry their lines in that text.
// An .npx has no `names`.
Stream load_stream(const std::filesystem::path& path, SourceNames* names = nullptr);

}  // namespace npusim
