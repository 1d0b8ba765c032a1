//! Asks mathvote one question over TLS, and waits out a quota if the wait is short.
//!
//!     cargo run -- "What is 15% of 80?"

use std::{env, error::Error, fs, process, time::Duration};

use tonic::transport::{Certificate, Channel, ClientTlsConfig};
use tonic_types::StatusExt;

mod mathvote {
    tonic::include_proto!("mathvote.v1");
}
use mathvote::{SolveRequest, solver_service_client::SolverServiceClient};

const LONGEST_WAIT: Duration = Duration::from_secs(10);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let setting = |name| env::var(name).map_err(|_| format!("set {name}"));
    let question = env::args().nth(1).ok_or("give a question")?;
    let bearer = format!("Bearer {}", setting("MATHVOTE_API_KEY")?);
    let authority = Certificate::from_pem(fs::read(setting("MATHVOTE_SERVER_CA")?)?);
    let channel = Channel::from_shared(format!("https://{}", setting("MATHVOTE_SERVER")?))?
        .tls_config(ClientTlsConfig::new().ca_certificate(authority))?
        .connect()
        .await?;
    let mut solver = SolverServiceClient::new(channel);

    loop {
        let mut request = tonic::Request::new(SolveRequest {
            question: question.clone(),
            ..Default::default()
        });
        request.set_timeout(Duration::from_secs(300));
        request.metadata_mut().insert("authorization", bearer.parse()?);
        let status = match solver.solve(request).await {
            Ok(response) => {
                let verdict = response.into_inner();
                println!("{} {}", verdict.answer(), verdict.decision().as_str_name());
                return Ok(());
            }
            Err(status) => status,
        };
        let info = status.get_details_error_info();
        let reason = info.map_or(format!("{:?}", status.code()), |info| info.reason);
        match status.get_details_retry_info().and_then(|info| info.retry_delay) {
            Some(wait) if wait <= LONGEST_WAIT => {
                eprintln!("{reason}: trying again in {wait:?}");
                tokio::time::sleep(wait).await;
            }
            _ => {
                eprintln!("{reason}: {}", status.message());
                process::exit(1);
            }
        }
    }
}
