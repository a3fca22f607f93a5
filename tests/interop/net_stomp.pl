# Sends and consumes with Perl's Net::Stomp, and prints what came. Usage: net_stomp.pl PORT PASSWORD
use strict;
use warnings;
use Net::Stomp;

my ($port, $password) = @ARGV;
my $stomp = Net::Stomp->new({hostname => '127.0.0.1', port => $port, timeout => 30});
$stomp->connect({login => 'admin', passcode => $password})->command eq 'CONNECTED' or die 'login';

my %east = (destination => '/queue/perl', region => 'east');
$stomp->send_with_receipt({%east, body => "a\0b\n", bytes_message => 1}) or die 'binary';
$stomp->send_with_receipt({%east, body => 'not selected', region => 'west'}) or die 'west';
$stomp->send_transactional({%east, body => 'in a transaction'}) or die 'transaction';
$stomp->send_with_receipt({%east, body => 'urgent', priority => 9}) or die 'urgent';

$stomp->subscribe({
	destination => '/queue/perl',
	ack => 'client',
	selector => "region = 'east'",
	'activemq.prefetchSize' => 1,
});
for my $left (reverse 0 .. 2) {
	my $frame = $stomp->receive_frame or die 'no message';
	my $body = $frame->body =~ /\0/ ? unpack('H*', $frame->body) : $frame->body;
	print $body, ' ', $frame->headers->{region}, "\n";
	$stomp->ack({frame => $frame, $left ? () : (receipt => 'last')});
}
$stomp->receive_frame->command eq 'RECEIPT' or die 'acknowledgement';
$stomp->disconnect;
