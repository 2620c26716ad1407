"""The effects of common crates, whose bodies are not read unless dependencies are indexed.

The rows are model-labelled. `scripts/check_library_effects.py` checks that each pattern names a real function.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mimir_graph.queries.support.patterns import expression_of

# Effects, and patterns as in a rule, with alternatives in braces. The first row that names a function decides.
# A future's effect is given to the function that makes it, so its `poll` has none.
ROWS: tuple[tuple[str, str], ...] = (
    ("", "tokio::fs::OpenOptions::{new,read,write,append,truncate,create,create_new,mode,custom_flags}"),
    ("", "tokio::fs::{File::{options,from_std},DirBuilder::{new,recursive,mode},DirEntry::{path,file_name}}"),
    ("files", "tokio::fs"),
    ("network", "tokio::net::{lookup_host,Tcp*,UdpSocket,Unix*,tcp,unix}"),
    ("processes", "tokio::process::{Command::{spawn,output,status},Child::{*wait*,*kill}}"),
    ("processes", "tokio::signal::{ctrl_c,unix::signal}"),
    ("stdio", "tokio::io::{stdin,stdout,stderr}"),
    ("io", "tokio::io::{Async*Ext,AsyncRead,AsyncWrite,AsyncBufRead,copy*,Lines::next_line,Split::next_segment}"),
    ("threads blocking", "tokio::{runtime::{Runtime,Handle},task::LocalSet}::block_on tokio::sync::**::blocking_*"),
    ("threads", "tokio::{spawn,task::{spawn_blocking,block_in_place,JoinSet::spawn*}}"),
    ("threads", "tokio::runtime::{Runtime::{new,spawn*},Handle::spawn*,Builder::build}"),
    ("", "tokio::{io,process,runtime,signal,sync,task,time,macros}"),
    ("network blocking", "reqwest::blocking::{get,Client::execute,RequestBuilder::send}"),
    ("network blocking", "reqwest::blocking::Response::{text,json,bytes,copy_to,read}"),
    ("threads blocking", "reqwest::blocking::{Client::new,ClientBuilder::build}"),
    ("network", "reqwest::{get,Client::execute,RequestBuilder::send,Response::{text,json,bytes,chunk}}"),
    ("environment", "reqwest::{Client::new,ClientBuilder::build,NoProxy::from_env}"),
    ("", "reqwest::{blocking::,}{Client,ClientBuilder,Request,RequestBuilder,Response,Body} reqwest::{Error,Proxy}"),
    ("network blocking", "ureq::{run,Agent::run,RequestBuilder::{call,send*},Body*::read*}"),
    ("", "ureq::{Agent::,}{get,post,put,delete,head,patch} ureq::RequestBuilder"),
    ("network", "hyper::client::conn::*::{handshake,Builder::handshake,SendRequest::*send_request,Connection::poll}"),
    ("network", "hyper::{server::conn::*::Builder::serve_connection,body::Incoming::poll_frame}"),
    ("network", "hyper_util::{client::legacy::Client::{get,request},server::conn::auto::Builder::serve_connection*}"),
    ("", "hyper::{client,server}::conn hyper_util::{rt::TokioIo::new,client::legacy::{Builder,Client::builder}}"),
    ("network", "axum::{serve,body::to_bytes} http_body_util::BodyExt::{collect,frame}"),
    ("", "axum::{Router,Json,Extension,routing,middleware,extract,response} axum_core::{response,extract,body} http"),
    ("database", "sqlx_core::{query::{Query,Map},raw_sql::RawSql}::fetch* sqlx_core::{query,raw_sql}::*::execute*"),
    ("database", "sqlx_core::{query_as::QueryAs,query_scalar::QueryScalar}::fetch*"),
    ("database", "sqlx_core::{executor::Executor,acquire::Acquire,transaction::Transaction::{begin,commit,rollback}}"),
    ("database", "sqlx_core::pool::{Pool::{acquire,*begin*,close},{Pool,PoolOptions}::{connect,connect_with}}"),
    ("database", "sqlx_core::connection::Connection::{connect*,close*,ping,begin*,transaction}"),
    ("database", "sqlx_core::{connection::ConnectOptions::connect,migrate::Migrator::{run,undo}}"),
    ("database", "sqlx_postgres::{PgListener,PgCopyIn}"),
    ("", "sqlx_core::{query,query_as,query_scalar,query_builder,raw_sql::raw_sql,row}"),
    ("", "sqlx_core::pool::{PoolOptions,Pool::clone,PoolConnection::deref*} sqlx_core::transaction::*::deref*"),
    ("database", "tokio_postgres::{connect,Config::connect*,Connection::poll,Client,GenericClient,Transaction}"),
    ("", "tokio_postgres::{Row,Config}"),
    ("database", "redis::{AsyncCommands,Client::get_*async*,{Cmd,Pipeline}::{query,exec}_async}"),
    ("database blocking", "redis::{Commands,transaction,Client::get_connection{,_with_timeout}}"),
    ("database blocking", "redis::{Cmd,Pipeline}::{query,exec,execute}"),
    ("", "redis::{cmd,pipe,Cmd::{new,arg},Pipeline::{new,atomic,cmd,arg},Client::open}"),
    ("threads blocking", "futures_executor::block_on"),
    ("io", "futures_util::{AsyncReadExt,AsyncWriteExt,AsyncBufReadExt} serde_json::{from_reader,to_writer*}"),
    ("", "futures_util::{future,stream,FutureExt,TryFutureExt,StreamExt,TryStreamExt} futures_channel"),
    ("logging", "tracing_core::Event::{dispatch,child_of} tracing::Span::{new*,child_of}"),
    ("logging", "log::{__private_api::log,Log::log}"),
    ("", "tracing tracing_core log serde serde_core serde_json anyhow thiserror bytes url"),
)


class Known(NamedTuple):
    effects: tuple[str, ...]
    blocking: bool


def known_effects(path: str) -> Known | None:
    return next((known for row, known in _by_crate().get(path.partition("::")[0], ()) if row.match(path)), None)


def patterns(text: str) -> Iterator[str]:
    """Without braces."""
    for each in text.split():
        if inner := re.search(r"\{([^{}]*)\}", each):
            options = (each[: inner.start()] + option + each[inner.end() :] for option in inner[1].split(","))
            yield from dict.fromkeys(patterns(" ".join(options)))
        else:
            yield each


@cache
def _by_crate() -> dict[str, list[tuple[re.Pattern[str], Known]]]:
    rows = defaultdict(list)
    for words, text in ROWS:
        known = Known(tuple(word for word in words.split() if word != "blocking"), "blocking" in words)
        for pattern in patterns(text):
            rows[pattern.partition("::")[0]].append((re.compile(expression_of(pattern)), known))
    return rows
