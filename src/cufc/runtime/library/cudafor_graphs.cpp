// cudafor: stream capture and graphs.
#include <algorithm>
#include <fstream>
#include <vector>

#include "activity.h"
#include "captures.h"
#include "cpu_captures.h"
#include "cpu_graphs.h"
#include "cudafor.h"
#include "gpu_marks.h"
#include "pending_stores.h"

using namespace cufc;
using namespace cufc::cudafor;

namespace {

constexpr char kGraphLaunch[] = "cudaGraphLaunch";

cudaStreamCaptureMode capture_mode(long mode) {
  if (mode < cudaStreamCaptureModeGlobal || mode > cudaStreamCaptureModeRelaxed)
    fail(cudaErrorInvalidValue, "this is not a mode of capture");
  return cudaStreamCaptureMode(mode);
}

// An array of type(cudaGraphNode) with room for `count`, or its address. It may be null or absent.
Handle *nodes_in(Argument given, long count) {
  if (!is_present(given)) return nullptr;
  if (given->is_address()) return *static_cast<Handle **>(given->base);
  const Array array = array_of(*given);
  const bool is_short =
      given->rank && given->dimensions[given->rank - 1].extent >= 0 && count_of(array) < count;
  if (count && (array.element_bytes != sizeof(Handle) || !is_contiguous(array) || is_short))
    fail(cudaErrorInvalidValue, "the nodes must be a contiguous array, as long as their count");
  return static_cast<Handle *>(given->base);
}

std::vector<size_t> positions_of(const cpu::Graph &graph, const Handle *nodes, long count) {
  if (count && !nodes) fail(cudaErrorInvalidValue);
  std::vector<size_t> positions;
  for (long at = 0; at < count; ++at) positions.push_back(graph.position_of(nodes[at]));
  return positions;
}

// `gpu` is one of CUDA's functions that add a node, and `rest` are its last arguments.
template <class Gpu, class Cpu, class... Rest>
int add_node(Handle *node, Handle graph, Argument dependencies, Argument given, Cpu cpu, Gpu gpu,
             Rest... rest) {
  return status_of([&] {
    const long count = count_in(given);
    Handle *const behind = nodes_in(dependencies, count);
    if (on_gpu())
      return check(gpu(as<cudaGraphNode_t>(node), cudaGraph_t(graph), as<cudaGraphNode_t>(behind),
                       count, rest...));
    cpu::Node added = cpu();
    added.behind = positions_of(cpu::graphs()[graph], behind, count);
    *node = cpu::graphs()[graph].nodes.emplace_back(std::move(added)).handle;
  });
}

// `count` comes in as the room in `nodes`. Without them it is only a question.
template <class Gpu, class F>
int list_nodes(Handle graph, Argument given, Argument count, Gpu gpu, F is_listed) {
  return status_of([&] {
    Handle *const nodes = nodes_in(given, 0) ? nodes_in(given, count_in(count)) : nullptr;
    size_t room = nodes ? count_in(count) : 0, found = 0;
    if (on_gpu())
      return check(gpu(cudaGraph_t(graph), as<cudaGraphNode_t>(nodes), &room)), store(count, room);
    std::fill_n(nodes, room, 0);
    for (const cpu::Node &node : cpu::graphs()[graph].nodes) {
      if (!is_listed(node) || (nodes && found == room)) continue;
      if (nodes) nodes[found] = node.handle;
      ++found;
    }
    store(count, found);
  });
}

cpu::Graph clone_of(Handle graph) {
  cpu::Graph clone = cpu::graphs()[graph];
  for (cpu::Node &node : clone.nodes) node.handle = cpu::new_handle();
  return clone;
}

void launch_graph(Handle executable, Stream stream) {
  if (!executable) fail(cudaErrorInvalidValue, "the graph was not instantiated");
  runs::note_unknown_stores();
  profile::Activity activity(profile::Kind::kernel, kGraphLaunch);
  if (activity) activity->launch.form = profile::Form::graph, activity->is_queued = true;
  if (activity) activity.work_in(stream);
  if (!on_gpu()) {
    cpu::flags_of_stream(stream), cpu::require_live(stream);
    return cpu::executables()[executable].launch(stream);
  }
  prepare_for_graph();
  gpu::use_current_device(), gpu::note_graph(stream);
  check(cudaGraphLaunch(cudaGraphExec_t(executable), gpu::handle(stream)));
  gpu::mark_end(stream);
  gpu::follow_writes_of_graph(stream);
}

}  // namespace

extern "C" {

int cufc_stream_begin_capture(Argument stream, Argument mode) {
  return status_of([&] { begin_capture(stream_in(stream), capture_mode(integer_of(mode))); });
}

int cufc_stream_end_capture(Argument stream, Handle *graph) {
  *graph = 0;
  return status_of([&] { *graph = end_capture(stream_in(stream)); });
}

int cufc_stream_get_capture_info(Argument stream, Argument status, Argument id) {
  return status_of([&] {
    const CaptureState state = capture_state(stream_in(stream));
    store(status, state.status), store(id, state.id);
  });
}

int cufc_stream_is_capturing(Argument stream, Argument status) {
  return cufc_stream_get_capture_info(stream, status, nullptr);
}

int cufc_exchange_capture_mode(Argument given) {
  return status_of([&] {
    cudaStreamCaptureMode mode = capture_mode(integer_of(given));
    exchange_capture_mode(mode), store(given, mode);
  });
}

int cufc_graph_create(Handle *graph, Argument flags) {
  return on_either([&] { return cudaGraphCreate(as<cudaGraph_t>(graph), integer_of(flags)); },
                   [&] {
                     if (integer_of(flags)) fail(cudaErrorInvalidValue);
                     *graph = cpu::graphs().add({});
                   });
}

int cufc_graph_clone(Handle *clone, const Handle *graph) {
  return on_either([&] { return cudaGraphClone(as<cudaGraph_t>(clone), cudaGraph_t(*graph)); },
                   [&] { *clone = cpu::graphs().add(clone_of(*graph)); });
}

int cufc_graph_destroy(const Handle *graph) {
  return on_either([&] { return cudaGraphDestroy(cudaGraph_t(*graph)); },
                   [&] { cpu::graphs().remove(*graph); });
}

int cufc_graph_add_empty_node(Handle *node, const Handle *graph, Argument behind, Argument count) {
  const auto on_cpu = [] { return cpu::Node{cudaGraphNodeTypeEmpty}; };
  return add_node(node, *graph, behind, count, on_cpu, cudaGraphAddEmptyNode);
}

int cufc_graph_add_host_node(Handle *node, const Handle *graph, Argument behind, Argument count,
                             const HostCall *call) {
  const cudaHostNodeParams parameters = {call->function, call->data};
  const auto on_cpu = [&] {
    if (!call->function) fail(cudaErrorInvalidValue);
    return cpu::node_for(*call);
  };
  return add_node(node, *graph, behind, count, on_cpu, cudaGraphAddHostNode, &parameters);
}

int cufc_graph_add_child_node(Handle *node, const Handle *graph, Argument behind, Argument count,
                              const Handle *child) {
  const auto on_cpu = [&] {
    return cpu::Node{
        cudaGraphNodeTypeGraph, {}, {}, std::make_shared<cpu::Graph>(clone_of(*child))};
  };
  return add_node(node, *graph, behind, count, on_cpu, cudaGraphAddChildGraphNode,
                  cudaGraph_t(*child));
}

int cufc_graph_add_dependencies(const Handle *handle, Argument from, Argument to, Argument given) {
  return status_of([&] {
    const long count = count_in(given);
    Handle *const earlier = nodes_in(from, count), *const later = nodes_in(to, count);
    if (on_gpu())
      return check(cudaGraphAddDependencies(cudaGraph_t(*handle), as<cudaGraphNode_t>(earlier),
                                            as<cudaGraphNode_t>(later), nullptr, count));
    cpu::Graph &graph = cpu::graphs()[*handle];
    const auto sources = positions_of(graph, earlier, count),
               targets = positions_of(graph, later, count);
    for (long at = 0; at < count; ++at) {
      std::vector<size_t> &behind = graph.nodes[targets[at]].behind;
      if (std::count(behind.begin(), behind.end(), sources[at])) fail(cudaErrorInvalidValue);
      behind.push_back(sources[at]);
    }
  });
}

int cufc_graph_get_nodes(const Handle *graph, Argument nodes, Argument count) {
  return list_nodes(*graph, nodes, count, cudaGraphGetNodes,
                    [](const cpu::Node &) { return true; });
}

int cufc_graph_get_root_nodes(const Handle *graph, Argument nodes, Argument count) {
  const auto is_root = [](const cpu::Node &node) { return node.behind.empty(); };
  return list_nodes(*graph, nodes, count, cudaGraphGetRootNodes, is_root);
}

int cufc_graph_debug_dot_print(const Handle *graph, Argument path, int flags) {
  return on_either(
      [&] { return cudaGraphDebugDotPrint(cudaGraph_t(*graph), text_in(path).c_str(), flags); },
      [&] {
        const std::string text = cpu::graphs()[*graph].as_dot();
        if (!(std::ofstream(text_in(path)) << text << std::flush)) fail(cudaErrorOperatingSystem);
      });
}

// Before CUDA 12 the third argument was a node, and a log followed. No error fills them in now.
int cufc_graph_instantiate(Handle *executable, const Handle *graph, Argument given, Argument log,
                           Argument) {
  *executable = 0;
  const auto flags = [&] { return is_present(log) ? 0 : integer_of(given); };
  return on_either(
      [&] {
        return cudaGraphInstantiate(as<cudaGraphExec_t>(executable), cudaGraph_t(*graph), flags());
      },
      [&] {
        *executable = cpu::executables().add(cpu::Executable(cpu::graphs()[*graph], flags()));
      });
}

int cufc_graph_exec_get_flags(const Handle *executable, Argument flags) {
  return query<unsigned long long>(
      flags,
      [&](auto *value) { return cudaGraphExecGetFlags(cudaGraphExec_t(*executable), value); },
      [&] { return cpu::executables()[*executable].flags; });
}

int cufc_graph_exec_update(const Handle *executable, const Handle *graph,
                           cudaGraphExecUpdateResultInfo *info) {
  *info = {cudaGraphExecUpdateError, nullptr, nullptr};
  return on_either(
      [&] { return cudaGraphExecUpdate(cudaGraphExec_t(*executable), cudaGraph_t(*graph), info); },
      [&] {
        info->result = cpu::executables()[*executable].update(cpu::graphs()[*graph]);
        if (info->result != cudaGraphExecUpdateSuccess) fail(cudaErrorGraphExecUpdateFailure);
      });
}

int cufc_graph_upload(const Handle *executable, Argument stream) {
  return on_either(
      [&] { return cudaGraphUpload(cudaGraphExec_t(*executable), gpu::handle(stream_in(stream))); },
      [&] { cpu::executables()[*executable], cpu::flags_of_stream(stream_in(stream)); });
}

// Like a kernel that did not start, a graph fails the program at its end unless somebody asks.
int cufc_graph_launch(const Handle *executable, Argument stream) try {
  allow_interruption();
  launch_graph(*executable, stream_in(stream));
  return cudaSuccess;
} catch (const Failure &failure) {
  if (is_fault(failure.code)) return record(failure);
  record_launch(failure, kGraphLaunch, true);
  return failure.code;
}

int cufc_graph_exec_destroy(const Handle *executable) {
  return on_either([&] { return cudaGraphExecDestroy(cudaGraphExec_t(*executable)); },
                   [&] { cpu::executables().remove(*executable); });
}

int cufc_device_graph_mem_trim(int device) {
  return on_either([&] { return cudaDeviceGraphMemTrim(device); },
                   [&] { require_cpu_device(device); });
}

}  // extern "C"
