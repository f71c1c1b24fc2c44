#include "host/tools/serve/messages.h"

#include <sys/socket.h>

#include <cerrno>
#include <nlohmann/json.hpp>

#include "support/text.h"

namespace npusim {
namespace {

constexpr uint64_t kMaxHeadBytes = uint64_t{1} << 26;

template <typename Byte, typename Call>
bool transfer_all(Call call, int socket, Byte* bytes, size_t count, int flags) {
  while (count > 0) {
    const ssize_t moved = call(socket, bytes, count, flags);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes += moved;
    count -= moved;
  }
  return true;
}

bool receive_bytes(int socket, void* bytes, size_t count) {
  return transfer_all(recv, socket, static_cast<char*>(bytes), count, MSG_WAITALL);
}

bool send_bytes(int socket, const void* bytes, size_t count) {
  return transfer_all(send, socket, static_cast<const char*>(bytes), count, MSG_NOSIGNAL);
}

}  // namespace

InputError damaged_message(const std::string& cause) {
  return {"bad-input", "cannot read a request: " + printable(cause),
          "use the npusim program of the same version as the Python package"};
}

bool receive_message(int socket, Json& head, std::vector<Tensor>& tensors) {
  uint64_t length = 0;
  if (!receive_bytes(socket, &length, sizeof length)) return false;
  if (length > kMaxHeadBytes) throw damaged_message("it is too long");
  std::string text(length, '\0');
  if (!receive_bytes(socket, text.data(), length)) return false;
  head = Json::parse(text);
  tensors.clear();
  for (const Json& entry : head.at("tensors")) {
    const TensorType type{
        data_type_named(entry.at("dtype").get<std::string>()).value_or(DataType::none),
        entry.at("shape").get<Dims>()};
    if (!type.present()) throw damaged_message("there is no type " + entry["dtype"].dump());
    if (!type.within_limits()) {
      throw InputError("limit-exceeded", to_string(type) + " is past the limits of a tensor",
                       "give at most 8 axes and less than 2 GiB");
    }
    tensors.push_back(Tensor::allocate(type));
    if (!receive_bytes(socket, tensors.back().data(), type.bytes())) return false;
  }
  return true;
}

bool send_message(int socket, Json head, const std::vector<Tensor>& tensors) {
  Json& list = head["tensors"] = Json::array();
  for (const Tensor& tensor : tensors)
    list.push_back({{"dtype", name_of(tensor.dtype)}, {"shape", tensor.shape}});
  const std::string text = head.dump(-1, ' ', false, Json::error_handler_t::replace);
  const uint64_t length = text.size();
  const std::string start =
      std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
  return send_bytes(socket, start.data(), start.size()) &&
         std::ranges::all_of(tensors, [&](const Tensor& tensor) {
           return send_bytes(socket, to_dense(tensor).data(), tensor.bytes());
         });
}

}  // namespace npusim
