use std::sync::Arc;

use redis::cmd;

use super::Replicas;
use crate::{
    Error,
    clock::Moment,
    tasks::{StoreFuture, StoredTask, TaskStore, too_many_tasks},
};

/// Writes a task, unless the stored one is finished or `limit` is reached. Only a script's first
/// write is held to `maxmemory`. For a new task, which has a `limit`, that is `HSET`. For any other
/// it is `PERSIST`, which needs no memory, so that a task that was accepted can always end.
const PUT: &str = "
local task, index = KEYS[1], KEYS[2]
local id, json, finished, life, limit = ARGV[1], ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if redis.call('HGET', task, 'finished') == '1' then return 0 end
if limit and redis.call('ZCOUNT', index, now + 1, '+inf') >= limit then return 0 end
if not limit then redis.call('PERSIST', task) end
redis.call('HSET', task, 'json', json, 'finished', finished)
redis.call('PEXPIRE', task, life)
redis.call('ZADD', index, now + life, id)
redis.call('ZREMRANGEBYSCORE', index, '-inf', now)
return 1
";

pub(crate) struct RedisStore {
    pub replicas: Arc<Replicas>,
    /// Over all replicas.
    pub max_tasks: usize,
}

impl RedisStore {
    async fn put(&self, task: StoredTask, limit: Option<usize>) -> Result<bool, Error> {
        let names = &self.replicas.names;
        // A length of time, because Redis's clock may differ from ours.
        let life = task.0.expiry().millis_since(Moment::now());
        let mut put = cmd("EVAL");
        put.arg(PUT).arg(2).arg(names.task(task.id())).arg(names.tasks());
        put.arg(task.id()).arg(task.to_json()).arg(task.is_finished()).arg(life).arg(limit);
        self.replicas.query(&put).await
    }
}

impl TaskStore for RedisStore {
    fn create(&self, task: StoredTask) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let had_room = self.put(task, Some(self.max_tasks)).await?;
            if had_room { Ok(()) } else { Err(too_many_tasks(self.max_tasks)) }
        })
    }

    fn update(&self, task: StoredTask) -> StoreFuture<'_, bool> {
        Box::pin(self.put(task, None))
    }

    fn get<'a>(&'a self, id: &'a str) -> StoreFuture<'a, Option<StoredTask>> {
        Box::pin(async move {
            let key = self.replicas.names.task(id);
            let json: Option<String> =
                self.replicas.query(cmd("HGET").arg(key).arg("json")).await?;
            json.as_deref().map(StoredTask::from_json).transpose()
        })
    }
}
