#pragma once

// Picture files as pixels. The formats are those of libvips.

#include <filesystem>
#include <string>

namespace npusim {

struct PictureForm {
  int width = 0, height = 0;
  bool deep = false;  // A level has two bytes, and not one.
  bool grey = false;  // As it was stored.
};

struct Picture : PictureForm {
  std::string pixels;  // Row by row, with the channels interleaved.
};

bool has_picture_extension(const std::filesystem::path& path);
bool looks_like_image(std::string_view bytes);

// Turned upright, in grey for one channel and in RGB for three. Throws InputError.
Picture decode_picture(std::string_view bytes, const std::string& name, int channels);

}  // namespace npusim
