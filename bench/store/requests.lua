-- For wrk: sends a request to each path of a list in turn.
-- A PUT's body is its line number padded to 4 KiB, so that no two are the same.
local method, paths, sent = nil, {}, 0

function init(args)
  method = args[1]
  for path in io.lines(args[2]) do paths[#paths + 1] = path end
end

function request()
  local index = sent % #paths
  sent = sent + 1
  local body = nil
  if method == "PUT" then body = index .. string.rep(".", 4096 - #tostring(index)) end
  return wrk.format(method, paths[index + 1], nil, body)
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status
  io.write(string.format('{"answered":%d,"failed":%d,"microseconds":%d}\n',
    summary.requests, failed, summary.duration))
end
