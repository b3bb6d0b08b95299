// The state of a .tflite model: its resource variables, and the variable
// tensors of its recurrent layers.

#ifndef TARN_ENGINE_IO_TFLITE_VARIABLES_H_
#define TARN_ENGINE_IO_TFLITE_VARIABLES_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "engine/graph/builder.h"

namespace tarn {

class TfliteVariables {
 public:
  // A new variable that starts from `initial`, a constant.
  Var* Add(GraphBuilder& builder, const std::string& name, Var* initial);
  // `variable`, which Add gave, has `value` in the next run.
  void Keep(Var* variable, Var* value);

  // These three take a resource by its name.
  absl::Status Initialize(const std::string& name, Var* value);
  // `zeros` makes the initial value, if the model gives none.
  Var* Read(GraphBuilder& builder, const std::string& name,
            absl::FunctionRef<Var*()> zeros);
  void Assign(const std::string& name, Var* value);

  // `output`, by way of the nodes that keep every variable.
  Var* KeepAll(GraphBuilder& builder, Var* output) const;

 private:
  struct Resource {
    Var* initial = nullptr;
    Var* variable = nullptr;  // Once a run reads what the last one left.
    Var* value = nullptr;     // At this point of the run.
  };

  std::map<std::string, Resource> resources_;
  std::vector<std::pair<Var*, Var*>> next_values_;  // By variable.
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_VARIABLES_H_
