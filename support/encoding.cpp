#include "support/encoding.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>

namespace npusim {

std::string text_of(std::string_view bytes) {
  const auto size = static_cast<int32_t>(std::min<size_t>(bytes.size(), INT32_MAX));
  int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  if (encoding == nullptr || std::string_view(encoding) == "UTF-8")
    return std::string(bytes.substr(mark));
  std::string text;
  icu::UnicodeString(bytes.data() + mark, size - mark, encoding).toUTF8String(text);
  return text;
}

}  // namespace npusim
