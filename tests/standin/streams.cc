/* The stand-in's streams and events. Work runs only when something waits for it. */
#include "standin.h"

#include <deque>
#include <memory>
#include <set>
#include <utility>

struct CUstream_st {
  std::deque<std::function<void()>> queue;
  long n_queued = 0, n_done = 0;
};

struct CUevent_st {
  cudaStream_t stream = nullptr;
  long position = 0;
  bool asked = false;
  std::shared_ptr<double> time; /* when its stream reached it; null if it takes no times */
};

namespace standin {
namespace {

CUstream_st default_stream;
std::set<cudaStream_t> streams = {&default_stream};
int depth;
double now;

cudaStream_t resolve(cudaStream_t stream) {
  return stream ? stream : &default_stream;
}

void run_until(cudaStream_t stream, long position) {
  if (stream->n_done >= position)
    return;
  if (depth++ == 0)
    set_card_running(true);
  while (stream->n_done < position) {
    stream->queue.front()();
    stream->queue.pop_front();
    stream->n_done++;
  }
  if (--depth == 0)
    set_card_running(false);
}

} // namespace

void enqueue(cudaStream_t stream, std::function<void()> work) {
  resolve(stream)->queue.push_back(std::move(work));
  resolve(stream)->n_queued++;
}

void synchronize(cudaStream_t stream) {
  run_until(resolve(stream), resolve(stream)->n_queued);
}

void pass_time(double nanoseconds) {
  now += nanoseconds;
}

void synchronize_all() {
  for (cudaStream_t stream : streams)
    synchronize(stream);
}

} // namespace standin

using namespace standin;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int) {
  ENTER;
  streams.insert(*stream = new CUstream_st);
  track("streams", 1);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  ENTER;
  if (!stream->queue.empty())
    violation("a stream was destroyed with work in it");
  streams.erase(stream);
  delete stream;
  track("streams", -1);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ENTER;
  synchronize(stream);
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  ENTER;
  synchronize_all();
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  ENTER;
  *event = new CUevent_st;
  if (!(flags & cudaEventDisableTiming))
    (*event)->time = std::make_shared<double>();
  track("events", 1);
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  ENTER;
  delete event;
  track("events", -1);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  ENTER;
  if (event->time)
    enqueue(stream, [time = event->time] { *time = now; });
  *event = {resolve(stream), resolve(stream)->n_queued, false, event->time};
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
  ENTER;
  for (cudaEvent_t event : {start, end})
    if (!event->time || !event->stream || event->stream->n_done < event->position)
      violation("the time of an event that has none");
  *ms = float((*end->time - *start->time) / 1e6);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  ENTER;
  if (event->stream)
    enqueue(stream, [mark = *event] { run_until(mark.stream, mark.position); });
  return cudaSuccess;
}

/* The first answer is always "not yet", so that callers meet it. */
cudaError_t cudaEventQuery(cudaEvent_t event) {
  ENTER;
  if (!event->stream || event->stream->n_done >= event->position)
    return cudaSuccess;
  if (!std::exchange(event->asked, true))
    return cudaErrorNotReady;
  run_until(event->stream, event->position);
  return cudaSuccess;
}
