-- Uses no Lua library: Argo CD loads none for a script from its ConfigMap.
local status = obj.status or {}

local ready = {}
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    ready = condition
  end
end

-- An old Failed must not fail the sync that brings its fix.
if status.observedGeneration ~= obj.metadata.generation or ready.reason == nil then
  return {status = "Progressing", message = "Waiting for Poolwright to see this version"}
end

local message = ready.reason
if ready.message ~= nil and ready.message ~= "" then
  message = message .. ": " .. ready.message
end

-- Degraded fails a sync that waits on the object, so it is kept for what needs a person.
local health = {Current = "Healthy", Failed = "Degraded"}
return {status = health[status.phase] or "Progressing", message = message}
